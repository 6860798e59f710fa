{-# LANGUAGE CPP #-}

-- | Each function with its output as the first argument, so that a loop makes no new tensor. The output must have the
-- result's sizes. It may have any strides, and may be one of the inputs. Import this module qualified.
module Ndpool.Into (
    -- * Pooling
    maxPool, minPool, avgPool, avgPoolHalfAway, lpPool, avgPoolQuantized, avgPoolQuantizedHalfAway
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

import Control.Monad (void)
import Data.Int (Int64)
import Prelude (Double, IO, Int, Integral, Maybe)

import Ndpool.Internal.Call (call)
import qualified Ndpool.Internal.Filter as Filter
import qualified Ndpool.Internal.Math as Math
import Ndpool.Internal.Op
import Ndpool.Internal.Over (Over)
import qualified Ndpool.Internal.Pool as Pool
import qualified Ndpool.Internal.Reduce as Reduce
import Ndpool.Internal.Sliding (Border, Filter)
import Ndpool.Internal.Tensor
import Ndpool.Internal.Types
import Ndpool.Internal.Window (Window)

-- | As 'Ndpool.maxUnpool', with the sizes of the output.
maxUnpool :: Tensor a -> Window -> Tensor Int64 -> Tensor a -> IO ()
maxUnpool out w indices values = void (call (Pool.maxUnpool out w indices values))

-- | As 'Ndpool.maxPool'.
maxPool :: Element a => Tensor a -> Window -> Tensor a -> IO ()
maxPool out w x = into "maxPool" out (Pool.maxPool w x)

-- | As 'Ndpool.minPool'.
minPool :: Element a => Tensor a -> Window -> Tensor a -> IO ()
minPool out w x = into "minPool" out (Pool.minPool w x)

-- | As 'Ndpool.avgPool'.
avgPool :: Element a => Tensor a -> Window -> Tensor a -> IO ()
avgPool out w x = into "avgPool" out (Pool.avgPool w x)

-- | As 'Ndpool.avgPoolHalfAway'.
avgPoolHalfAway :: Element a => Tensor a -> Window -> Tensor a -> IO ()
avgPoolHalfAway out w x = into "avgPoolHalfAway" out (Pool.avgPoolHalfAway w x)

-- | As 'Ndpool.lpPool'.
lpPool :: Element a => Tensor a -> Double -> Window -> Tensor a -> IO ()
lpPool out p w x = into "lpPool" out (Pool.lpPool p w x)

-- | As 'Ndpool.avgPoolQuantized'.
avgPoolQuantized
  :: (Integral a, Integral b, Element b) => Tensor b -> (Double, a) -> (Double, b) -> Window -> Tensor a -> IO ()
avgPoolQuantized out from to w x = into "avgPoolQuantized" out (Pool.avgPoolQuantized from to w x)

-- | As 'Ndpool.avgPoolQuantizedHalfAway'.
avgPoolQuantizedHalfAway
  :: (Integral a, Integral b, Element b) => Tensor b -> (Double, a) -> (Double, b) -> Window -> Tensor a -> IO ()
avgPoolQuantizedHalfAway out from to w x =
  into "avgPoolQuantizedHalfAway" out (Pool.avgPoolQuantizedHalfAway from to w x)

-- | As 'Ndpool.maxPoolWithIndices'.
maxPoolWithIndices :: Element a => (Tensor a, Tensor Int64) -> Window -> Tensor a -> IO ()
maxPoolWithIndices out w x = intoWithIndices "maxPoolWithIndices" out (Pool.maxPoolWithIndices w x)

-- | As 'Ndpool.minPoolWithIndices'.
minPoolWithIndices :: Element a => (Tensor a, Tensor Int64) -> Window -> Tensor a -> IO ()
minPoolWithIndices out w x = intoWithIndices "minPoolWithIndices" out (Pool.minPoolWithIndices w x)

-- | As 'Ndpool.maxPoolBackward'.
maxPoolBackward :: Element a => Tensor a -> Window -> Maybe (Tensor Int64) -> Tensor a -> Tensor a -> IO ()
maxPoolBackward out w indices x gradOutput = into "maxPoolBackward" out (Pool.maxPoolBackward w indices x gradOutput)

-- | As 'Ndpool.minPoolBackward'.
minPoolBackward :: Element a => Tensor a -> Window -> Maybe (Tensor Int64) -> Tensor a -> Tensor a -> IO ()
minPoolBackward out w indices x gradOutput = into "minPoolBackward" out (Pool.minPoolBackward w indices x gradOutput)

-- | As 'Ndpool.avgPoolBackward'.
avgPoolBackward :: Element a => Tensor a -> Window -> Tensor a -> Tensor a -> IO ()
avgPoolBackward out w x gradOutput = into "avgPoolBackward" out (Pool.avgPoolBackward w x gradOutput)

-- | As 'Ndpool.lpPoolBackward'.
lpPoolBackward :: Element a => Tensor a -> Double -> Window -> Tensor a -> Tensor a -> IO ()
lpPoolBackward out p w x gradOutput = into "lpPoolBackward" out (Pool.lpPoolBackward p w x gradOutput)

-- | As 'Ndpool.maxUnpoolBackward'.
maxUnpoolBackward :: Element a => Tensor a -> Window -> Tensor Int64 -> Tensor a -> IO ()
maxUnpoolBackward out w indices gradOutput = into "maxUnpoolBackward" out (Pool.maxUnpoolBackward w indices gradOutput)

-- | As 'Ndpool.Filter.nanMaxPool'.
nanMaxPool :: Element a => Tensor a -> Window -> Tensor a -> IO ()
nanMaxPool out w x = into "nanMaxPool" out (Pool.nanMaxPool w x)

-- | As 'Ndpool.Filter.nanMinPool'.
nanMinPool :: Element a => Tensor a -> Window -> Tensor a -> IO ()
nanMinPool out w x = into "nanMinPool" out (Pool.nanMinPool w x)

-- | As 'Ndpool.Filter.nanAvgPool'.
nanAvgPool :: Element a => Tensor a -> Window -> Tensor a -> IO ()
nanAvgPool out w x = into "nanAvgPool" out (Pool.nanAvgPool w x)

-- | As 'Ndpool.Reduce.sum'.
sum :: Element a => Tensor a -> Over -> Tensor a -> IO ()
sum out o x = into "sum" out (Reduce.sum o x)

-- | As 'Ndpool.Reduce.sumIntegers'.
sumIntegers :: Tensor Int64 -> Over -> Tensor a -> IO ()
sumIntegers out o x = into "sumIntegers" out (Reduce.sumIntegers o x)

-- | As 'Ndpool.Reduce.mean'.
mean :: Element a => Tensor a -> Over -> Tensor a -> IO ()
mean out o x = into "mean" out (Reduce.mean o x)

-- | As 'Ndpool.Reduce.max'.
max :: Element a => Tensor a -> Over -> Tensor a -> IO ()
max out o x = into "max" out (Reduce.max o x)

-- | As 'Ndpool.Reduce.min'.
min :: Element a => Tensor a -> Over -> Tensor a -> IO ()
min out o x = into "min" out (Reduce.min o x)

-- | As 'Ndpool.Reduce.var'.
var :: Element a => Tensor a -> Over -> Tensor a -> IO ()
var out o x = into "var" out (Reduce.var o x)

-- | As 'Ndpool.Reduce.std'.
std :: Element a => Tensor a -> Over -> Tensor a -> IO ()
std out o x = into "std" out (Reduce.std o x)

-- | As 'Ndpool.Reduce.logsumexp'.
logsumexp :: Element a => Tensor a -> Over -> Tensor a -> IO ()
logsumexp out o x = into "logsumexp" out (Reduce.logsumexp o x)

-- | As 'Ndpool.Reduce.norm'.
norm :: Element a => Tensor a -> Double -> Over -> Tensor a -> IO ()
norm out p o x = into "norm" out (Reduce.norm p o x)

-- | As 'Ndpool.Reduce.argmax'.
argmax :: Tensor Int64 -> Over -> Tensor a -> IO ()
argmax out o x = into "argmax" out (Reduce.argmax o x)

-- | As 'Ndpool.Reduce.argmin'.
argmin :: Tensor Int64 -> Over -> Tensor a -> IO ()
argmin out o x = into "argmin" out (Reduce.argmin o x)

-- | As 'Ndpool.Reduce.topk'.
topk :: Element a => (Tensor a, Tensor Int64) -> Int -> Int -> Tensor a -> IO ()
topk out axis k x = intoWithIndices "topk" out (Reduce.topk axis k x)

-- | As 'Ndpool.Reduce.softmax'.
softmax :: Element a => Tensor a -> Int -> Tensor a -> IO ()
softmax out axis x = into "softmax" out (Reduce.softmax axis x)

-- | As 'Ndpool.Reduce.logSoftmax'.
logSoftmax :: Element a => Tensor a -> Int -> Tensor a -> IO ()
logSoftmax out axis x = into "logSoftmax" out (Reduce.logSoftmax axis x)

-- | As 'Ndpool.Reduce.layerNorm'.
layerNorm :: Element a => Tensor a -> Int -> Maybe (Tensor a) -> Maybe (Tensor a) -> Double -> Tensor a -> IO ()
layerNorm out naxes weight bias epsilon x = into "layerNorm" out (Reduce.layerNorm naxes weight bias epsilon x)

-- | As 'Ndpool.Reduce.rmsNorm'.
rmsNorm :: Element a => Tensor a -> Int -> Maybe (Tensor a) -> Double -> Tensor a -> IO ()
rmsNorm out naxes weight epsilon x = into "rmsNorm" out (Reduce.rmsNorm naxes weight epsilon x)

-- | As 'Ndpool.Filter.max'.
maxFilter :: Element a => Tensor a -> Filter -> Tensor a -> IO ()
maxFilter out f x = into "maxFilter" out (Filter.max f x)

-- | As 'Ndpool.Filter.min'.
minFilter :: Element a => Tensor a -> Filter -> Tensor a -> IO ()
minFilter out f x = into "minFilter" out (Filter.min f x)

-- | As 'Ndpool.Filter.sum'.
sumFilter :: Element a => Tensor a -> Filter -> Tensor a -> IO ()
sumFilter out f x = into "sumFilter" out (Filter.sum f x)

-- | As 'Ndpool.Filter.mean'.
meanFilter :: Element a => Tensor a -> Filter -> Tensor a -> IO ()
meanFilter out f x = into "meanFilter" out (Filter.mean f x)

-- | As 'Ndpool.Filter.var'.
varFilter :: Element a => Tensor a -> Filter -> Tensor a -> IO ()
varFilter out f x = into "varFilter" out (Filter.var f x)

-- | As 'Ndpool.Filter.std'.
stdFilter :: Element a => Tensor a -> Filter -> Tensor a -> IO ()
stdFilter out f x = into "stdFilter" out (Filter.std f x)

-- | As 'Ndpool.Filter.median'.
medianFilter :: Element a => Tensor a -> Filter -> Tensor a -> IO ()
medianFilter out f x = into "medianFilter" out (Filter.median f x)

-- | As 'Ndpool.Filter.pad'.
pad :: Element a => Tensor a -> [(Int, Int)] -> Border -> Tensor a -> IO ()
pad out pads kind x = into "pad" out (Filter.pad pads kind x)

-- | As 'Ndpool.Filter.flip'.
flip :: Element a => Tensor a -> [Int] -> Tensor a -> IO ()
flip out list x = into "flip" out (Filter.flip list x)

-- | As 'Ndpool.Math.where_'.
where_ :: Element a => Tensor a -> Tensor m -> Tensor a -> Tensor a -> IO ()
where_ out mask x y = into "where_" out (Math.where_ mask x y)

-- | As 'Ndpool.Math.clamp'.
clamp :: Element a => Tensor a -> (Double, Double) -> Tensor a -> IO ()
clamp out bounds x = into "clamp" out (Math.clamp bounds x)

#define UNARY(name, eager, lazy, comment) \
{- | comment -}; name :: Element a => Tensor a -> Tensor a -> IO (); \
name out x = into "an elementwise function" out (Math.name x)

#define BINARY(name, eager, lazy, comment) \
{- | comment -}; name :: Element a => Tensor a -> Tensor a -> Tensor a -> IO (); \
name out x y = into "an elementwise function" out (Math.name x y)

#define SCALAR(name, eager, lazy, comment) \
{- | comment -}; name :: Element a => Tensor a -> Tensor a -> Double -> IO (); \
name out x y = into "an elementwise function" out (Math.name x y)

#include "functions.inc"
