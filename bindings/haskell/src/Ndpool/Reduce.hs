-- | Reductions along axes, softmax and norms, computed at once into a new tensor. A result with no axis left has the
-- sizes @[1]@. Some names are also the Prelude's: import this module qualified.
module Ndpool.Reduce
  ( Over (..), over
  , sum, sumIntegers, mean, max, min, var, std, logsumexp, norm, argmax, argmin, topk, softmax, logSoftmax
  , layerNorm, rmsNorm
  ) where

import Data.Int (Int64)
import Prelude hiding (max, min, sum)

import Ndpool.Internal.Op
import Ndpool.Internal.Over
import qualified Ndpool.Internal.Reduce as Reduce
import Ndpool.Internal.Tensor
import Ndpool.Internal.Types

-- | Of floating or complex elements.
sum :: Element a => Over -> Tensor a -> IO (Tensor a)
sum o x = new (Reduce.sum o x)

-- | It is exact, and then saturates.
sumIntegers :: Over -> Tensor a -> IO (Tensor Int64)
sumIntegers o x = new (Reduce.sumIntegers o x)

-- | That of integers is rounded.
mean :: Element a => Over -> Tensor a -> IO (Tensor a)
mean o x = new (Reduce.mean o x)

-- | NaN wins, unless it is skipped.
max :: Element a => Over -> Tensor a -> IO (Tensor a)
max o x = new (Reduce.max o x)

-- | As 'max'.
min :: Element a => Over -> Tensor a -> IO (Tensor a)
min o x = new (Reduce.min o x)

-- | The variance.
var :: Element a => Over -> Tensor a -> IO (Tensor a)
var o x = new (Reduce.var o x)

-- | The square root of 'var'.
std :: Element a => Over -> Tensor a -> IO (Tensor a)
std o x = new (Reduce.std o x)

-- | @log (sum (exp x))@, without overflow on the way.
logsumexp :: Element a => Over -> Tensor a -> IO (Tensor a)
logsumexp o x = new (Reduce.logsumexp o x)

-- | @norm p@, for a @p@ above 0 or infinite.
norm :: Element a => Double -> Over -> Tensor a -> IO (Tensor a)
norm p o x = new (Reduce.norm p o x)

-- | The index of the first largest value along one axis, or -1 if all are skipped.
argmax :: Over -> Tensor a -> IO (Tensor Int64)
argmax o x = new (Reduce.argmax o x)

-- | As 'argmax'.
argmin :: Over -> Tensor a -> IO (Tensor Int64)
argmin o x = new (Reduce.argmin o x)

-- | @topk axis k@ gives the largest values, the largest first, and their indices.
topk :: Element a => Int -> Int -> Tensor a -> IO (Tensor a, Tensor Int64)
topk axis k x = newWithIndices (Reduce.topk axis k x)

-- | @exp x / sum (exp x)@ along an axis.
softmax :: Element a => Int -> Tensor a -> IO (Tensor a)
softmax axis x = new (Reduce.softmax axis x)

-- | The logarithm of 'softmax'.
logSoftmax :: Element a => Int -> Tensor a -> IO (Tensor a)
logSoftmax axis x = new (Reduce.logSoftmax axis x)

-- | @layerNorm count weight bias epsilon@ standardises over so many of the last axes, whose sizes the weight and the
-- bias have.
layerNorm :: Element a => Int -> Maybe (Tensor a) -> Maybe (Tensor a) -> Double -> Tensor a -> IO (Tensor a)
layerNorm naxes weight bias epsilon x = new (Reduce.layerNorm naxes weight bias epsilon x)

-- | @rmsNorm count weight epsilon@ divides by the root mean square over so many of the last axes.
rmsNorm :: Element a => Int -> Maybe (Tensor a) -> Double -> Tensor a -> IO (Tensor a)
rmsNorm naxes weight epsilon x = new (Reduce.rmsNorm naxes weight epsilon x)
