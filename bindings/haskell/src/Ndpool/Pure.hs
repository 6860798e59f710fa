{-# LANGUAGE CPP #-}

-- | Immutable tensors, with every function pure. An 'Array' is 'Prelude.Floating', so @tanh (2 * x + 1)@ is one. A bad
-- argument throws 'Ndpool.NdpoolError' when the result is forced. Some names are also the Prelude's: import this module
-- qualified.
module Ndpool.Pure (
    -- * Arrays
    Array, fromList, generate, toList, (!), shape, convert, fused, fused2
    -- * Views
  , reshape, narrow, select, transpose
    -- * To and from mutable tensors
  , freeze, thaw, unsafeFreeze, unsafeThaw
    -- * Pooling
  , maxPool, minPool, avgPool, avgPoolHalfAway, lpPool, avgPoolQuantized, avgPoolQuantizedHalfAway
  , maxPoolWithIndices, minPoolWithIndices, maxPoolBackward, minPoolBackward, avgPoolBackward, lpPoolBackward
  , maxUnpoolBackward, maxUnpool, nanMaxPool, nanMinPool, nanAvgPool
    -- * Reductions
  , sum, sumIntegers, mean, max, min, var, std, logsumexp, norm, argmax, argmin, topk, softmax, logSoftmax
  , layerNorm, rmsNorm
    -- * Filters
  , maxFilter, minFilter, sumFilter, meanFilter, varFilter, stdFilter, medianFilter, pad, flip
    -- * Elementwise functions of @x@ and @y@
  , where_, clamp,
#include "exports.inc"
  ) where

import Data.Int (Int64)
import Prelude (Double, Int, Integral, Maybe, (<$>))

import qualified Ndpool
import qualified Ndpool.Filter as Filter
import Ndpool.Internal.Array
import Ndpool.Internal.Over (Over)
import Ndpool.Internal.Sliding (Border, Filter)
import Ndpool.Internal.Types
import Ndpool.Internal.Window (Window)
import qualified Ndpool.Math as Math
import qualified Ndpool.Reduce as Reduce

-- | As 'Ndpool.maxUnpool'.
maxUnpool :: Element a => Window -> [Int] -> Array Int64 -> Array a -> Array a
maxUnpool w sizes (Array indices) (Array values) = frozen (Ndpool.maxUnpool w sizes indices values)

-- | As 'Ndpool.maxPool'.
maxPool :: Element a => Window -> Array a -> Array a
maxPool w (Array x) = frozen (Ndpool.maxPool w x)

-- | As 'Ndpool.minPool'.
minPool :: Element a => Window -> Array a -> Array a
minPool w (Array x) = frozen (Ndpool.minPool w x)

-- | As 'Ndpool.avgPool'.
avgPool :: Element a => Window -> Array a -> Array a
avgPool w (Array x) = frozen (Ndpool.avgPool w x)

-- | As 'Ndpool.avgPoolHalfAway'.
avgPoolHalfAway :: Element a => Window -> Array a -> Array a
avgPoolHalfAway w (Array x) = frozen (Ndpool.avgPoolHalfAway w x)

-- | As 'Ndpool.lpPool'.
lpPool :: Element a => Double -> Window -> Array a -> Array a
lpPool p w (Array x) = frozen (Ndpool.lpPool p w x)

-- | As 'Ndpool.avgPoolQuantized'.
avgPoolQuantized :: (Integral a, Integral b, Element b) => (Double, a) -> (Double, b) -> Window -> Array a -> Array b
avgPoolQuantized from to w (Array x) = frozen (Ndpool.avgPoolQuantized from to w x)

-- | As 'Ndpool.avgPoolQuantizedHalfAway'.
avgPoolQuantizedHalfAway
  :: (Integral a, Integral b, Element b) => (Double, a) -> (Double, b) -> Window -> Array a -> Array b
avgPoolQuantizedHalfAway from to w (Array x) = frozen (Ndpool.avgPoolQuantizedHalfAway from to w x)

-- | As 'Ndpool.maxPoolWithIndices'.
maxPoolWithIndices :: Element a => Window -> Array a -> (Array a, Array Int64)
maxPoolWithIndices w (Array x) = frozenPair (Ndpool.maxPoolWithIndices w x)

-- | As 'Ndpool.minPoolWithIndices'.
minPoolWithIndices :: Element a => Window -> Array a -> (Array a, Array Int64)
minPoolWithIndices w (Array x) = frozenPair (Ndpool.minPoolWithIndices w x)

-- | As 'Ndpool.maxPoolBackward'.
maxPoolBackward :: Element a => Window -> Maybe (Array Int64) -> Array a -> Array a -> Array a
maxPoolBackward w indices (Array x) (Array gradOutput) =
  frozen (Ndpool.maxPoolBackward w (unsafeThaw <$> indices) x gradOutput)

-- | As 'Ndpool.minPoolBackward'.
minPoolBackward :: Element a => Window -> Maybe (Array Int64) -> Array a -> Array a -> Array a
minPoolBackward w indices (Array x) (Array gradOutput) =
  frozen (Ndpool.minPoolBackward w (unsafeThaw <$> indices) x gradOutput)

-- | As 'Ndpool.avgPoolBackward'.
avgPoolBackward :: Element a => Window -> Array a -> Array a -> Array a
avgPoolBackward w (Array x) (Array gradOutput) = frozen (Ndpool.avgPoolBackward w x gradOutput)

-- | As 'Ndpool.lpPoolBackward'.
lpPoolBackward :: Element a => Double -> Window -> Array a -> Array a -> Array a
lpPoolBackward p w (Array x) (Array gradOutput) = frozen (Ndpool.lpPoolBackward p w x gradOutput)

-- | As 'Ndpool.maxUnpoolBackward'.
maxUnpoolBackward :: Element a => Window -> Array Int64 -> Array a -> Array a
maxUnpoolBackward w (Array indices) (Array gradOutput) = frozen (Ndpool.maxUnpoolBackward w indices gradOutput)

-- | As 'Ndpool.Filter.nanMaxPool'.
nanMaxPool :: Element a => Window -> Array a -> Array a
nanMaxPool w (Array x) = frozen (Filter.nanMaxPool w x)

-- | As 'Ndpool.Filter.nanMinPool'.
nanMinPool :: Element a => Window -> Array a -> Array a
nanMinPool w (Array x) = frozen (Filter.nanMinPool w x)

-- | As 'Ndpool.Filter.nanAvgPool'.
nanAvgPool :: Element a => Window -> Array a -> Array a
nanAvgPool w (Array x) = frozen (Filter.nanAvgPool w x)

-- | As 'Ndpool.Reduce.sum'.
sum :: Element a => Over -> Array a -> Array a
sum o (Array x) = frozen (Reduce.sum o x)

-- | As 'Ndpool.Reduce.sumIntegers'.
sumIntegers :: Over -> Array a -> Array Int64
sumIntegers o (Array x) = frozen (Reduce.sumIntegers o x)

-- | As 'Ndpool.Reduce.mean'.
mean :: Element a => Over -> Array a -> Array a
mean o (Array x) = frozen (Reduce.mean o x)

-- | As 'Ndpool.Reduce.max'.
max :: Element a => Over -> Array a -> Array a
max o (Array x) = frozen (Reduce.max o x)

-- | As 'Ndpool.Reduce.min'.
min :: Element a => Over -> Array a -> Array a
min o (Array x) = frozen (Reduce.min o x)

-- | As 'Ndpool.Reduce.var'.
var :: Element a => Over -> Array a -> Array a
var o (Array x) = frozen (Reduce.var o x)

-- | As 'Ndpool.Reduce.std'.
std :: Element a => Over -> Array a -> Array a
std o (Array x) = frozen (Reduce.std o x)

-- | As 'Ndpool.Reduce.logsumexp'.
logsumexp :: Element a => Over -> Array a -> Array a
logsumexp o (Array x) = frozen (Reduce.logsumexp o x)

-- | As 'Ndpool.Reduce.norm'.
norm :: Element a => Double -> Over -> Array a -> Array a
norm p o (Array x) = frozen (Reduce.norm p o x)

-- | As 'Ndpool.Reduce.argmax'.
argmax :: Over -> Array a -> Array Int64
argmax o (Array x) = frozen (Reduce.argmax o x)

-- | As 'Ndpool.Reduce.argmin'.
argmin :: Over -> Array a -> Array Int64
argmin o (Array x) = frozen (Reduce.argmin o x)

-- | As 'Ndpool.Reduce.topk'.
topk :: Element a => Int -> Int -> Array a -> (Array a, Array Int64)
topk axis k (Array x) = frozenPair (Reduce.topk axis k x)

-- | As 'Ndpool.Reduce.softmax'.
softmax :: Element a => Int -> Array a -> Array a
softmax axis (Array x) = frozen (Reduce.softmax axis x)

-- | As 'Ndpool.Reduce.logSoftmax'.
logSoftmax :: Element a => Int -> Array a -> Array a
logSoftmax axis (Array x) = frozen (Reduce.logSoftmax axis x)

-- | As 'Ndpool.Reduce.layerNorm'.
layerNorm :: Element a => Int -> Maybe (Array a) -> Maybe (Array a) -> Double -> Array a -> Array a
layerNorm naxes weight bias epsilon (Array x) =
  frozen (Reduce.layerNorm naxes (unsafeThaw <$> weight) (unsafeThaw <$> bias) epsilon x)

-- | As 'Ndpool.Reduce.rmsNorm'.
rmsNorm :: Element a => Int -> Maybe (Array a) -> Double -> Array a -> Array a
rmsNorm naxes weight epsilon (Array x) = frozen (Reduce.rmsNorm naxes (unsafeThaw <$> weight) epsilon x)

-- | As 'Ndpool.Filter.max'.
maxFilter :: Element a => Filter -> Array a -> Array a
maxFilter f (Array x) = frozen (Filter.max f x)

-- | As 'Ndpool.Filter.min'.
minFilter :: Element a => Filter -> Array a -> Array a
minFilter f (Array x) = frozen (Filter.min f x)

-- | As 'Ndpool.Filter.sum'.
sumFilter :: Element a => Filter -> Array a -> Array a
sumFilter f (Array x) = frozen (Filter.sum f x)

-- | As 'Ndpool.Filter.mean'.
meanFilter :: Element a => Filter -> Array a -> Array a
meanFilter f (Array x) = frozen (Filter.mean f x)

-- | As 'Ndpool.Filter.var'.
varFilter :: Element a => Filter -> Array a -> Array a
varFilter f (Array x) = frozen (Filter.var f x)

-- | As 'Ndpool.Filter.std'.
stdFilter :: Element a => Filter -> Array a -> Array a
stdFilter f (Array x) = frozen (Filter.std f x)

-- | As 'Ndpool.Filter.median'.
medianFilter :: Element a => Filter -> Array a -> Array a
medianFilter f (Array x) = frozen (Filter.median f x)

-- | As 'Ndpool.Filter.pad'.
pad :: Element a => [(Int, Int)] -> Border -> Array a -> Array a
pad pads kind (Array x) = frozen (Filter.pad pads kind x)

-- | As 'Ndpool.Filter.flip'.
flip :: Element a => [Int] -> Array a -> Array a
flip list (Array x) = frozen (Filter.flip list x)

-- | As 'Ndpool.Math.where_'.
where_ :: Element a => Array m -> Array a -> Array a -> Array a
where_ (Array mask) (Array x) (Array y) = frozen (Math.where_ mask x y)

-- | As 'Ndpool.Math.clamp'.
clamp :: Element a => (Double, Double) -> Array a -> Array a
clamp bounds (Array x) = frozen (Math.clamp bounds x)

#define UNARY(name, eager, lazy, comment) \
{- | comment -}; name :: Element a => Array a -> Array a; \
name (Array x) = frozen (Math.name x)

#define BINARY(name, eager, lazy, comment) \
{- | comment -}; name :: Element a => Array a -> Array a -> Array a; \
name (Array x) (Array y) = frozen (Math.name x y)

#define SCALAR(name, eager, lazy, comment) \
{- | comment -}; name :: Element a => Array a -> Double -> Array a; \
name (Array x) y = frozen (Math.name x y)

#include "functions.inc"
