{-# LANGUAGE CApiFFI #-}

-- | The lazy forms of "Ndpool.Reduce". The elementwise steps that feed a statistic are fused into it. Some names are also
-- the Prelude's: import this module qualified.
module Ndpool.Expr.Reduce
  ( Over (..), over, sum, sumIntegers, mean, max, min, var, std, logsumexp, norm
  , softmax, logSoftmax, layerNorm, rmsNorm
  ) where

import Foreign (Int64, Ptr, maybeWith)
import Foreign.C.Types (CInt (..))
import Prelude hiding (max, min, sum)
import System.IO.Unsafe (unsafePerformIO)

import Ndpool.Internal.Call
import Ndpool.Internal.Expr
import Ndpool.Internal.Over
import Ndpool.Internal.Types

type Builder a rest = Ptr CState -> Node a -> rest
type Statistic b a = Builder a (Along (IO (Node b)))

foreign import capi unsafe "ndpool.h" ndpool_expr_dtype :: Builder a (IO Status)
foreign import capi unsafe "ndpool.h" ndpool_expr_sum :: Statistic b a
foreign import capi unsafe "ndpool.h" ndpool_expr_mean :: Statistic b a
foreign import capi unsafe "ndpool.h" ndpool_expr_max :: Statistic b a
foreign import capi unsafe "ndpool.h" ndpool_expr_min :: Statistic b a
foreign import capi unsafe "ndpool.h" ndpool_expr_var :: Statistic b a
foreign import capi unsafe "ndpool.h" ndpool_expr_std :: Statistic b a
foreign import capi unsafe "ndpool.h" ndpool_expr_logsumexp :: Statistic b a
foreign import capi unsafe "ndpool.h" ndpool_expr_norm :: Builder a (Along (Double -> IO (Node a)))
foreign import capi unsafe "ndpool.h" ndpool_expr_softmax :: Builder a (CInt -> IO (Node a))
foreign import capi unsafe "ndpool.h" ndpool_expr_log_softmax :: Builder a (CInt -> IO (Node a))
foreign import capi unsafe "ndpool.h" ndpool_expr_layer_norm
  :: Builder a (CInt -> Node a -> Node a -> Double -> IO (Node a))
foreign import capi unsafe "ndpool.h" ndpool_expr_rms_norm :: Builder a (CInt -> Node a -> Double -> IO (Node a))

statistic :: Statistic b a -> Over -> Expr a -> Expr b
statistic build o x = unsafePerformIO $ withOver o $ \count list flags -> withExpr x $ \node ->
  own $ \state -> build state node count list flags

-- The library chooses the type of a sum, so this refuses one that is not the type that the caller was promised.
typed :: Element b => String -> Expr b -> Expr b
typed complaint x = unsafePerformIO $ withExpr x $ \node -> do
  actual <- call (`ndpool_expr_dtype` node)
  if actual == dtype x then pure x else refuseDtype complaint

-- | Of floating or complex elements.
sum :: Element a => Over -> Expr a -> Expr a
sum o = typed "sum: a sum of integers is Int64, so it needs sumIntegers" . statistic ndpool_expr_sum o

-- | It is exact, and then saturates.
sumIntegers :: Over -> Expr a -> Expr Int64
sumIntegers o = typed "sumIntegers: the elements are not integers" . statistic ndpool_expr_sum o

-- | That of integers is rounded.
mean :: Over -> Expr a -> Expr a
mean = statistic ndpool_expr_mean

-- | NaN wins, unless it is skipped.
max :: Over -> Expr a -> Expr a
max = statistic ndpool_expr_max

-- | As 'max'.
min :: Over -> Expr a -> Expr a
min = statistic ndpool_expr_min

-- | The variance.
var :: Over -> Expr a -> Expr a
var = statistic ndpool_expr_var

-- | The square root of 'var'.
std :: Over -> Expr a -> Expr a
std = statistic ndpool_expr_std

-- | @log (sum (exp x))@, without overflow on the way.
logsumexp :: Over -> Expr a -> Expr a
logsumexp = statistic ndpool_expr_logsumexp

-- | @norm p@, for a @p@ above 0 or infinite.
norm :: Double -> Over -> Expr a -> Expr a
norm p = statistic $ \state node count list flags -> ndpool_expr_norm state node count list flags p

-- | @exp x / sum (exp x)@ along an axis.
softmax :: Int -> Expr a -> Expr a
softmax axis x = unsafePerformIO (cInt "softmax" axis >>= derive ndpool_expr_softmax x)

-- | The logarithm of 'softmax'.
logSoftmax :: Int -> Expr a -> Expr a
logSoftmax axis x = unsafePerformIO (cInt "logSoftmax" axis >>= derive ndpool_expr_log_softmax x)

-- | @layerNorm count weight bias epsilon@ standardises over so many of the last axes, whose sizes the weight and the
-- bias have.
layerNorm :: Int -> Maybe (Expr a) -> Maybe (Expr a) -> Double -> Expr a -> Expr a
layerNorm count weight bias epsilon x = unsafePerformIO $ maybeWith withExpr weight $ \w -> maybeWith withExpr bias $ \b ->
  cInt "layerNorm" count >>= derive (\state node naxes -> ndpool_expr_layer_norm state node naxes w b epsilon) x

-- | @rmsNorm count weight epsilon@ divides by the root mean square over so many of the last axes.
rmsNorm :: Int -> Maybe (Expr a) -> Double -> Expr a -> Expr a
rmsNorm count weight epsilon x = unsafePerformIO $ maybeWith withExpr weight $ \w ->
  cInt "rmsNorm" count >>= derive (\state node naxes -> ndpool_expr_rms_norm state node naxes w epsilon) x
