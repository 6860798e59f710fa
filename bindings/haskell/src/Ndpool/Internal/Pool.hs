{-# LANGUAGE CApiFFI #-}

-- | General pooling.
module Ndpool.Internal.Pool
  ( maxPool, minPool, avgPool, lpPool, maxPoolWithIndices, minPoolWithIndices, maxUnpool
  , avgPoolHalfAway, avgPoolQuantized, avgPoolQuantizedHalfAway
  , maxPoolBackward, minPoolBackward, avgPoolBackward, lpPoolBackward, maxUnpoolBackward
  ) where

import Foreign (Int32, Int64, Ptr, maybeWith, nullPtr)

import Ndpool.Internal.Call
import Ndpool.Internal.Tensor
import Ndpool.Internal.Types
import Ndpool.Internal.Window

type Extreme a = Ptr CState -> Handle a -> Handle Int64 -> Handle a -> Ptr CWindow -> IO Status
type ExtremeBackward a = Ptr CState -> Handle a -> Handle a -> Handle a -> Handle Int64 -> Ptr CWindow -> IO Status

foreign import capi safe "exit_gate.h gated_tensor_max_pool" tensor_max_pool :: Extreme a
foreign import capi safe "exit_gate.h gated_tensor_min_pool" tensor_min_pool :: Extreme a
foreign import capi safe "exit_gate.h gated_tensor_avg_pool" tensor_avg_pool
  :: Ptr CState -> Handle a -> Handle a -> Ptr CWindow -> IO Status
foreign import capi safe "exit_gate.h gated_tensor_avg_pool_quantized" tensor_avg_pool_quantized
  :: Ptr CState -> Handle b -> Handle a -> Ptr CWindow -> Double -> Int32 -> Double -> Int32 -> IO Status
foreign import capi safe "exit_gate.h gated_tensor_lp_pool" tensor_lp_pool
  :: Ptr CState -> Handle a -> Handle a -> Ptr CWindow -> Double -> IO Status
foreign import capi safe "exit_gate.h gated_tensor_max_pool_backward" tensor_max_pool_backward :: ExtremeBackward a
foreign import capi safe "exit_gate.h gated_tensor_min_pool_backward" tensor_min_pool_backward :: ExtremeBackward a
foreign import capi safe "exit_gate.h gated_tensor_avg_pool_backward" tensor_avg_pool_backward
  :: Ptr CState -> Handle a -> Handle a -> Handle a -> Ptr CWindow -> IO Status
foreign import capi safe "exit_gate.h gated_tensor_lp_pool_backward" tensor_lp_pool_backward
  :: Ptr CState -> Handle a -> Handle a -> Handle a -> Ptr CWindow -> Double -> IO Status
foreign import capi safe "exit_gate.h gated_tensor_max_unpool" tensor_max_unpool
  :: Ptr CState -> Handle a -> Handle a -> Handle Int64 -> Ptr CWindow -> IO Status
foreign import capi safe "exit_gate.h gated_tensor_max_unpool_backward" tensor_max_unpool_backward
  :: Ptr CState -> Handle a -> Handle a -> Handle Int64 -> Ptr CWindow -> IO Status

pool
  :: Element a => (Ptr CState -> Handle a -> Handle a -> Ptr CWindow -> IO Status) -> Window -> Tensor a -> IO (Tensor a)
pool run w input = withWindow w $ \c -> withTensor input $ \x -> computed $ \state out -> run state out x c
{-# INLINE pool #-}

maxPool, minPool, avgPool :: Element a => Window -> Tensor a -> IO (Tensor a)
maxPool = pool $ \state out -> tensor_max_pool state out nullPtr
minPool = pool $ \state out -> tensor_min_pool state out nullPtr
avgPool = pool tensor_avg_pool

-- | As 'avgPool', but integers round halves away from zero, and not to even.
avgPoolHalfAway :: Element a => Window -> Tensor a -> IO (Tensor a)
avgPoolHalfAway w input =
  withHalfAwayWindow w $ \c -> withTensor input $ \x -> computed $ \state out -> tensor_avg_pool state out x c

-- | @avgPoolQuantized (inputScale, inputZero) (outputScale, outputZero) window input@ averages a tensor whose element
-- @q@ stands for @scale * (q - zero)@. Each element type is a byte, signed or not. The first rounds halves to even, and
-- the second away from zero.
avgPoolQuantized, avgPoolQuantizedHalfAway
  :: (Integral a, Integral b, Element b) => (Double, a) -> (Double, b) -> Window -> Tensor a -> IO (Tensor b)
avgPoolQuantized from to w input = withWindow w (quantized from to input)
avgPoolQuantizedHalfAway from to w input = withHalfAwayWindow w (quantized from to input)

-- A zero point can wrap only if its type is one that the library refuses.
quantized
  :: (Integral a, Integral b, Element b) => (Double, a) -> (Double, b) -> Tensor a -> Ptr CWindow -> IO (Tensor b)
quantized (inputScale, inputZero) (outputScale, outputZero) input c = withTensor input $ \x -> computed $ \state out ->
  tensor_avg_pool_quantized state out x c inputScale (fromIntegral inputZero) outputScale (fromIntegral outputZero)

-- | The @p@-norm of each window.
lpPool :: Element a => Double -> Window -> Tensor a -> IO (Tensor a)
lpPool p = pool $ \state out x c -> tensor_lp_pool state out x c p

withIndices :: Element a => Extreme a -> Window -> Tensor a -> IO (Tensor a, Tensor Int64)
withIndices run w input = do
  indices <- zeros []
  output <- withTensor indices $ \places -> pool (\state out -> run state out places) w input
  (,) output <$> accounted indices

-- | Also the place of each winner.
maxPoolWithIndices, minPoolWithIndices :: Element a => Window -> Tensor a -> IO (Tensor a, Tensor Int64)
maxPoolWithIndices = withIndices tensor_max_pool
minPoolWithIndices = withIndices tensor_min_pool

-- | @maxUnpool window sizes indices values@ puts each value at its index, with zeros elsewhere.
maxUnpool :: Element a => Window -> [Int] -> Tensor Int64 -> Tensor a -> IO (Tensor a)
maxUnpool w sizes indices values = do
  output <- zeros sizes
  withWindow w $ \c -> withTensor output $ \out -> withTensor values $ \x -> withTensor indices $ \places ->
    output <$ call (\state -> tensor_max_unpool state out x places c)

-- | @maxUnpoolBackward window indices gradOutput@ is the gradient of the values of 'maxUnpool'. One that a later equal
-- index overwrote gets 0.
maxUnpoolBackward :: Element a => Window -> Tensor Int64 -> Tensor a -> IO (Tensor a)
maxUnpoolBackward w indices gradOutput = withTensor indices $ \places ->
  pool (\state out grad -> tensor_max_unpool_backward state out grad places) w gradOutput

backward
  :: Element a
  => (Ptr CState -> Handle a -> Handle a -> Handle a -> Ptr CWindow -> IO Status)
  -> Window -> Tensor a -> Tensor a -> IO (Tensor a)
backward run w input gradOutput = withTensor gradOutput $ \grad -> pool (\state out -> run state out grad) w input

extremeBackward
  :: Element a => ExtremeBackward a -> Window -> Maybe (Tensor Int64) -> Tensor a -> Tensor a -> IO (Tensor a)
extremeBackward run w indices input gradOutput = maybeWith withTensor indices $ \places ->
  backward (\state out grad x -> run state out grad x places) w input gradOutput

-- | @maxPoolBackward window indices input gradOutput@ is the gradient of the input. The indices save a search.
maxPoolBackward, minPoolBackward :: Element a => Window -> Maybe (Tensor Int64) -> Tensor a -> Tensor a -> IO (Tensor a)
maxPoolBackward = extremeBackward tensor_max_pool_backward
minPoolBackward = extremeBackward tensor_min_pool_backward

-- | @avgPoolBackward window input gradOutput@
avgPoolBackward :: Element a => Window -> Tensor a -> Tensor a -> IO (Tensor a)
avgPoolBackward = backward tensor_avg_pool_backward

-- | @lpPoolBackward p window input gradOutput@
lpPoolBackward :: Element a => Double -> Window -> Tensor a -> Tensor a -> IO (Tensor a)
lpPoolBackward p = backward $ \state out grad x c -> tensor_lp_pool_backward state out grad x c p
