{-# LANGUAGE CApiFFI #-}

-- | Reductions along axes, softmax and norms, as calls that lack their output.
module Ndpool.Internal.Reduce
  ( sum, sumIntegers, mean, max, min, var, std, logsumexp, norm, argmax, argmin, topk
  , softmax, logSoftmax, layerNorm, rmsNorm
  ) where

import Foreign (Int64, Ptr, Word32, maybeWith)
import Foreign.C.Types (CInt (..))
import Prelude hiding (max, min, sum)

import Ndpool.Internal.Call
import Ndpool.Internal.Op
import Ndpool.Internal.Over
import Ndpool.Internal.Tensor
import Ndpool.Internal.Types

type Call b a rest = Ptr CState -> Handle b -> Handle a -> rest
type Statistic b a = Call b a (Along (IO Status))
type Position a = Call Int64 a (CInt -> Word32 -> IO Status)

foreign import capi safe "exit_gate.h gated_tensor_sum" tensor_sum :: Statistic b a
foreign import capi safe "exit_gate.h gated_tensor_mean" tensor_mean :: Statistic b a
foreign import capi safe "exit_gate.h gated_tensor_max" tensor_max :: Statistic b a
foreign import capi safe "exit_gate.h gated_tensor_min" tensor_min :: Statistic b a
foreign import capi safe "exit_gate.h gated_tensor_var" tensor_var :: Statistic b a
foreign import capi safe "exit_gate.h gated_tensor_std" tensor_std :: Statistic b a
foreign import capi safe "exit_gate.h gated_tensor_logsumexp" tensor_logsumexp :: Statistic b a
foreign import capi safe "exit_gate.h gated_tensor_norm" tensor_norm :: Call a a (Along (Double -> IO Status))
foreign import capi safe "exit_gate.h gated_tensor_argmax" tensor_argmax :: Position a
foreign import capi safe "exit_gate.h gated_tensor_argmin" tensor_argmin :: Position a
foreign import capi safe "exit_gate.h gated_tensor_topk" tensor_topk
  :: Ptr CState -> Handle a -> Handle Int64 -> Handle a -> CInt -> Int64 -> IO Status
foreign import capi safe "exit_gate.h gated_tensor_softmax" tensor_softmax :: Call a a (CInt -> IO Status)
foreign import capi safe "exit_gate.h gated_tensor_log_softmax" tensor_log_softmax :: Call a a (CInt -> IO Status)
foreign import capi safe "exit_gate.h gated_tensor_layer_norm" tensor_layer_norm
  :: Call a a (CInt -> Handle a -> Handle a -> Double -> IO Status)
foreign import capi safe "exit_gate.h gated_tensor_rms_norm" tensor_rms_norm
  :: Call a a (CInt -> Handle a -> Double -> IO Status)

-- | The sizes of a tensor, with those of some axes replaced.
replacing :: [Int] -> [Int] -> Tensor a -> IO [Int]
replacing chosen replacement x = do
  sizes <- currentShape x
  let isChosen axis = null chosen || axis `elem` chosen || (axis - length sizes) `elem` chosen
      result = concat [if isChosen axis then replacement else [size] | (axis, size) <- zip [0 ..] sizes]
  pure (if null result then [1] else result)

reduced :: Over -> Tensor a -> Call b a (IO Status) -> Op b
reduced o x run = Op (replacing (axes o) [1 | keepAxes o] x) (\state out -> withTensor x (run state out))

statistic :: Statistic b a -> Over -> Tensor a -> Op b
statistic run o x = reduced o x $ \state out input -> withOver o (run state out input)

sum, mean, max, min, var, std, logsumexp :: Over -> Tensor a -> Op a
sum = statistic tensor_sum
mean = statistic tensor_mean
max = statistic tensor_max
min = statistic tensor_min
var = statistic tensor_var
std = statistic tensor_std
logsumexp = statistic tensor_logsumexp

sumIntegers :: Over -> Tensor a -> Op Int64
sumIntegers = statistic tensor_sum

norm :: Double -> Over -> Tensor a -> Op a
norm p = statistic $ \state out input naxes list flags -> tensor_norm state out input naxes list flags p

argmax, argmin :: Over -> Tensor a -> Op Int64
argmax o x = reduced o x $ \state out input -> withOneAxis "argmax" o (tensor_argmax state out input)
argmin o x = reduced o x $ \state out input -> withOneAxis "argmin" o (tensor_argmin state out input)

topk :: Int -> Int -> Tensor a -> Tensor Int64 -> Op a
topk axis k x indices = Op (replacing [axis] [k] x) $ \state out -> withTensor indices $ \places ->
  withTensor x $ \input -> cInt "topk" axis >>= \along -> tensor_topk state out places input along (fromIntegral k)

normalise :: String -> Int -> Tensor a -> Call a a (CInt -> IO Status) -> Op a
normalise name number x run = alike x $ \state out input -> cInt name number >>= run state out input

softmax, logSoftmax :: Int -> Tensor a -> Op a
softmax axis x = normalise "softmax" axis x tensor_softmax
logSoftmax axis x = normalise "logSoftmax" axis x tensor_log_softmax

layerNorm :: Int -> Maybe (Tensor a) -> Maybe (Tensor a) -> Double -> Tensor a -> Op a
layerNorm trailing weight bias epsilon x = normalise "layerNorm" trailing x $ \state out input naxes ->
  maybeWith withTensor weight $ \w -> maybeWith withTensor bias $ \b -> tensor_layer_norm state out input naxes w b epsilon

rmsNorm :: Int -> Maybe (Tensor a) -> Double -> Tensor a -> Op a
rmsNorm trailing weight epsilon x = normalise "rmsNorm" trailing x $ \state out input naxes ->
  maybeWith withTensor weight $ \w -> tensor_rms_norm state out input naxes w epsilon
