{-# LANGUAGE CApiFFI #-}

-- | Reductions along axes, softmax and norms, computed at once into a new tensor. A result with no axis left has the
-- sizes @[1]@. Some names are also the Prelude's: import this module qualified.
module Ndpool.Reduce
  ( Over (..), over, sum, sumIntegers, mean, max, min, var, std, logsumexp, norm, argmax, argmin, topk
  , softmax, logSoftmax, layerNorm, rmsNorm
  ) where

import Foreign (Int64, Ptr, Word32, maybeWith)
import Foreign.C.Types (CInt (..))
import Prelude hiding (max, min, sum)

import Ndpool.Internal.Call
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

apply :: Element b => Tensor a -> Call b a (IO Status) -> IO (Tensor b)
apply x run = withTensor x $ \input -> computed $ \state out -> run state out input

statistic :: Element b => Statistic b a -> Over -> Tensor a -> IO (Tensor b)
statistic run o x = withOver o $ \count list flags -> apply x $ \state out input -> run state out input count list flags

-- | Of floating or complex elements.
sum :: Element a => Over -> Tensor a -> IO (Tensor a)
sum = statistic tensor_sum

-- | That of integers is rounded.
mean :: Element a => Over -> Tensor a -> IO (Tensor a)
mean = statistic tensor_mean

-- | NaN wins, unless it is skipped.
max :: Element a => Over -> Tensor a -> IO (Tensor a)
max = statistic tensor_max

-- | As 'max'.
min :: Element a => Over -> Tensor a -> IO (Tensor a)
min = statistic tensor_min

-- | The variance.
var :: Element a => Over -> Tensor a -> IO (Tensor a)
var = statistic tensor_var

-- | The square root of 'var'.
std :: Element a => Over -> Tensor a -> IO (Tensor a)
std = statistic tensor_std

-- | @log (sum (exp x))@, without overflow on the way.
logsumexp :: Element a => Over -> Tensor a -> IO (Tensor a)
logsumexp = statistic tensor_logsumexp

-- | It is exact, and then saturates.
sumIntegers :: Over -> Tensor a -> IO (Tensor Int64)
sumIntegers = statistic tensor_sum

-- | @norm p@, for a @p@ above 0 or infinite.
norm :: Element a => Double -> Over -> Tensor a -> IO (Tensor a)
norm p = statistic $ \state out input count list flags -> tensor_norm state out input count list flags p

position :: String -> Position a -> Over -> Tensor a -> IO (Tensor Int64)
position name run o x = withOneAxis name o $ \axis flags -> apply x $ \state out input -> run state out input axis flags

-- | The index of the first largest value along one axis, or -1 if all are skipped.
argmax :: Over -> Tensor a -> IO (Tensor Int64)
argmax = position "argmax" tensor_argmax

-- | As 'argmax'.
argmin :: Over -> Tensor a -> IO (Tensor Int64)
argmin = position "argmin" tensor_argmin

-- | @topk axis k@ gives the largest values, the largest first, and their indices.
topk :: Element a => Int -> Int -> Tensor a -> IO (Tensor a, Tensor Int64)
topk axis k x = do
  along <- cInt "topk" axis
  indices <- zeros []
  values <- withTensor indices $ \places ->
    apply x $ \state out input -> tensor_topk state out places input along (fromIntegral k)
  (,) values <$> accounted indices

normalise :: Element a => String -> Int -> Tensor a -> Call a a (CInt -> IO Status) -> IO (Tensor a)
normalise name number x run = cInt name number >>= \along -> apply x $ \state out input -> run state out input along

-- | @exp x / sum (exp x)@ along an axis.
softmax :: Element a => Int -> Tensor a -> IO (Tensor a)
softmax axis x = normalise "softmax" axis x tensor_softmax

-- | The logarithm of 'softmax'.
logSoftmax :: Element a => Int -> Tensor a -> IO (Tensor a)
logSoftmax axis x = normalise "logSoftmax" axis x tensor_log_softmax

-- | @layerNorm count weight bias epsilon@ standardises over so many of the last axes, whose sizes the weight and the
-- bias have.
layerNorm :: Element a => Int -> Maybe (Tensor a) -> Maybe (Tensor a) -> Double -> Tensor a -> IO (Tensor a)
layerNorm count weight bias epsilon x = maybeWith withTensor weight $ \w -> maybeWith withTensor bias $ \b ->
  normalise "layerNorm" count x $ \state out input naxes -> tensor_layer_norm state out input naxes w b epsilon

-- | @rmsNorm count weight epsilon@ divides by the root mean square over so many of the last axes.
rmsNorm :: Element a => Int -> Maybe (Tensor a) -> Double -> Tensor a -> IO (Tensor a)
rmsNorm count weight epsilon x = maybeWith withTensor weight $ \w ->
  normalise "rmsNorm" count x $ \state out input naxes -> tensor_rms_norm state out input naxes w epsilon
