-- | Tensors that the collector frees, and pooling. Every failure throws 'NdpoolError', and other threads run while a
-- kernel does.
--
-- "Ndpool.Tensor" has more on tensors, "Ndpool.Math" the elementwise functions, "Ndpool.Reduce" the reductions and
-- "Ndpool.Filter" the filters. Each of those gives a new tensor; "Ndpool.Into" writes into one, "Ndpool.Pure" works on
-- immutable ones, and "Ndpool.Expr" is lazy.
module Ndpool
  ( -- * Tensors
    Tensor, Element, shape, strides, zeros, fromList, toList, readElement, writeElement, fill, copy, clone
    -- * Views, which share their elements
  , narrow, select, transpose, view, fromForeignPtr, toForeignPtr, withTensor
    -- * Windows
  , Window (..), Layout (..), Padding (..), window, adaptive
    -- * Pooling
  , maxPool, minPool, avgPool, avgPoolHalfAway, lpPool, avgPoolQuantized, avgPoolQuantizedHalfAway
  , maxPoolWithIndices, minPoolWithIndices, maxPoolBackward, minPoolBackward, avgPoolBackward, lpPoolBackward
  , maxUnpoolBackward, maxUnpool
    -- * Errors and settings
  , NdpoolError (..), setThreads, devices, setDevice
  ) where

import Data.Int (Int64)

import Ndpool.Internal.Call
import Ndpool.Internal.Op
import qualified Ndpool.Internal.Pool as Pool
import Ndpool.Internal.Tensor
import Ndpool.Internal.Types
import Ndpool.Internal.Window

-- | The largest value of each window. NaN wins.
maxPool :: Element a => Window -> Tensor a -> IO (Tensor a)
maxPool w x = new (Pool.maxPool w x)

-- | The smallest value of each window. NaN wins.
minPool :: Element a => Window -> Tensor a -> IO (Tensor a)
minPool w x = new (Pool.minPool w x)

-- | The average of each window. Integers round halves to even.
avgPool :: Element a => Window -> Tensor a -> IO (Tensor a)
avgPool w x = new (Pool.avgPool w x)

-- | As 'avgPool', but integers round halves away from zero.
avgPoolHalfAway :: Element a => Window -> Tensor a -> IO (Tensor a)
avgPoolHalfAway w x = new (Pool.avgPoolHalfAway w x)

-- | The @p@-norm of each window.
lpPool :: Element a => Double -> Window -> Tensor a -> IO (Tensor a)
lpPool p w x = new (Pool.lpPool p w x)

-- | @avgPoolQuantized (inputScale, inputZero) (outputScale, outputZero) window input@ averages a tensor whose element
-- @q@ stands for @scale * (q - zero)@. Each element type is a byte, signed or not. Halves round to even.
avgPoolQuantized
  :: (Integral a, Integral b, Element b) => (Double, a) -> (Double, b) -> Window -> Tensor a -> IO (Tensor b)
avgPoolQuantized from to w x = new (Pool.avgPoolQuantized from to w x)

-- | As 'avgPoolQuantized', but halves round away from zero.
avgPoolQuantizedHalfAway
  :: (Integral a, Integral b, Element b) => (Double, a) -> (Double, b) -> Window -> Tensor a -> IO (Tensor b)
avgPoolQuantizedHalfAway from to w x = new (Pool.avgPoolQuantizedHalfAway from to w x)

-- | As 'maxPool', and also the place of each winner.
maxPoolWithIndices :: Element a => Window -> Tensor a -> IO (Tensor a, Tensor Int64)
maxPoolWithIndices w x = newWithIndices (Pool.maxPoolWithIndices w x)

-- | As 'minPool', and also the place of each winner.
minPoolWithIndices :: Element a => Window -> Tensor a -> IO (Tensor a, Tensor Int64)
minPoolWithIndices w x = newWithIndices (Pool.minPoolWithIndices w x)

-- | @maxPoolBackward window indices input gradOutput@ is the gradient of the input. The indices save a search.
maxPoolBackward :: Element a => Window -> Maybe (Tensor Int64) -> Tensor a -> Tensor a -> IO (Tensor a)
maxPoolBackward w indices x gradOutput = new (Pool.maxPoolBackward w indices x gradOutput)

-- | As 'maxPoolBackward'.
minPoolBackward :: Element a => Window -> Maybe (Tensor Int64) -> Tensor a -> Tensor a -> IO (Tensor a)
minPoolBackward w indices x gradOutput = new (Pool.minPoolBackward w indices x gradOutput)

-- | @avgPoolBackward window input gradOutput@ is the gradient of the input.
avgPoolBackward :: Element a => Window -> Tensor a -> Tensor a -> IO (Tensor a)
avgPoolBackward w x gradOutput = new (Pool.avgPoolBackward w x gradOutput)

-- | @lpPoolBackward p window input gradOutput@ is the gradient of the input.
lpPoolBackward :: Element a => Double -> Window -> Tensor a -> Tensor a -> IO (Tensor a)
lpPoolBackward p w x gradOutput = new (Pool.lpPoolBackward p w x gradOutput)

-- | @maxUnpoolBackward window indices gradOutput@ is the gradient of the values of 'maxUnpool'. One that a later equal
-- index overwrote gets 0.
maxUnpoolBackward :: Element a => Window -> Tensor Int64 -> Tensor a -> IO (Tensor a)
maxUnpoolBackward w indices gradOutput = new (Pool.maxUnpoolBackward w indices gradOutput)

-- | @maxUnpool window sizes indices values@ puts each value at its index, with zeros elsewhere.
maxUnpool :: Element a => Window -> [Int] -> Tensor Int64 -> Tensor a -> IO (Tensor a)
maxUnpool w sizes indices values = zeros sizes >>= \out -> out <$ call (Pool.maxUnpool out w indices values)
