{-# LANGUAGE RankNTypes #-}

-- | The safe layer against known values and real errors.
module Safe (run) where

import Control.Exception (evaluate)
import Control.Monad (forM_)
import Data.Complex (Complex ((:+)))
import Foreign
import Foreign.C.Types (CUShort)
import GHC.Float (double2Float, float2Double)
import Numeric (expm1, log1mexp, log1p, log1pexp)

import Check
import Ndpool
import qualified Ndpool.Expr as Expr
import qualified Ndpool.Expr.Reduce as LazyR
import qualified Ndpool.Filter as F
import qualified Ndpool.Math as Math
import qualified Ndpool.Reduce as R

floats :: [Int] -> [Float] -> IO (Tensor Float)
floats = fromList

tensors :: IO ()
tensors = do
  x <- floats [2, 3] [0 .. 5]
  (transpose 0 1 x >>= toList) `gives` [0, 3, 1, 4, 2, 5]
  (narrow 1 1 2 x >>= select 0 1 >>= toList) `gives` [4, 5]
  (\t -> (shape t, strides t)) <$> view [-1, 2] x `gives` ([3, 2], [2, 1])
  wide <- zeros [6] :: IO (Tensor Int64)
  clone x >>= copy wide
  writeElement wide [0] maxBound
  mapM (readElement wide) [[0], [5]] `gives` [maxBound, 5]

  buffer <- mallocForeignPtrArray 4 :: IO (ForeignPtr Double)
  lent <- fromForeignPtr [2, 2] buffer
  fill lent 8
  withForeignPtr buffer (peekArray 4) `gives` [8, 8, 8, 8]
  toForeignPtr lent `gives` buffer

  refused "tensor_new_narrow" (narrow 1 2 3 x)
  refused "does not fit" (select (2 ^ (32 :: Int)) 0 x)
  refused "an entry for each axis" (readElement x [1])
  refused "tensor_set_element" (writeElement x [2, 0] 1)
  refused "too many" (floats [2] [0 ..])
  refused "too few" (floats [2] [0])
  refused "negative" (floats [2, -1] [0, 0])
  refused "tensor_new_with_size_nd" (floats [2 ^ (55 :: Int)] [])
  refused "threads" (setThreads (-1))
  devices >>= refused "device" . setDevice . length

pooling :: IO ()
pooling = do
  image <- floats [1, 4, 4, 1] [0 .. 15]
  let two = window [2, 2]
  (maxPool two image >>= toList) `gives` [5, 7, 13, 15]
  (minPool two image >>= toList) `gives` [0, 2, 8, 10]
  (lpPool 1 (adaptive [1, 1]) image >>= toList) `gives` [120]
  (maxPool two {stride = [1, 1], dilation = [2, 2]} image >>= toList) `gives` [10, 11, 14, 15]
  shape <$> maxPool (window [3, 1]) {layout = ChannelsFirst, ceilMode = True} image `gives` [1, 4, 2, 1]

  row <- floats [3, 1] [0, 1, 2]
  let both = window [2]
      averages w = avgPool w row >>= toList
  averages both {padding = SameUpper} `gives` [0.5, 2]
  averages both {padding = SameLower} `gives` [0, 1.5]
  averages both {padding = PadEnds [0] [1], countPadding = True} `gives` [0.5, 1]
  averages both {padding = Pad [1], divisor = Just 1} `gives` [0, 3]
  (fromList [2, 1] [1 :+ 1, 0 :+ (-2) :: Complex Double] >>= maxPool both >>= toList) `gives` [0 :+ (-2)]
  (fromList [2, 2] [1, 200, 3, 4 :: Word8] >>= maxPoolWithIndices both {indexWholeTensor = True} >>= toList . snd)
    `gives` [2, 1]

  pair <- floats [2, 1] [3, 4]
  grad <- floats [1, 1] [10]
  (least, indices) <- minPoolWithIndices both pair
  (maxPoolBackward both Nothing pair grad >>= toList) `gives` [0, 10]
  (minPoolBackward both (Just indices) pair grad >>= toList) `gives` [10, 0]
  (avgPoolBackward both pair grad >>= toList) `gives` [5, 5]
  (lpPoolBackward 1 both pair grad >>= toList) `gives` [10, 10]
  (maxUnpool both [2, 1] indices least >>= toList) `gives` [3, 0]
  places <- fromList [3, 1] [1, 4, 1]
  (floats [6, 1] [0 .. 5] >>= maxUnpoolBackward both places >>= toList) `gives` [0, 4, 1]
  refused "tensor_max_unpool_backward" (maxUnpoolBackward both places pair)

  refused "tensor_max_pool" (maxPool (window [9]) pair)
  refused "stride is [1,1] for 1 axes" (maxPool both {stride = [1, 1]} pair)
  refused "got 4 axes" (maxPool (window [1, 1, 1, 1]) pair)

narrowTypes :: IO ()
narrowTypes = do
  let two = window [2]
  wide <- fromList [4, 1] [65534, 65535, 0, 1 :: Word16]
  (maxPool two wide >>= toList) `gives` [65535, 1]
  (avgPool two wide >>= toList) `gives` [65534, 0]
  (avgPoolHalfAway two wide >>= toList) `gives` [65535, 1]
  (Expr.toTensor (Expr.avgPoolHalfAway two (Expr.fromTensor wide)) >>= toList) `gives` [65535, 1]
  (fromList [2, 1] [1, 40000 :: CUShort] >>= maxPool two >>= toList) `gives` [40000]

  -- Less the zero point, the means are -2.5 and 150.
  bytes <- fromList [4, 1] [97, 98, 245, 255 :: Word8]
  (avgPoolQuantized (0.5, 100) (1.5, 10) two bytes >>= toList) `gives` [9, 60 :: Word8]
  (avgPoolQuantized (0.5, 100) (0.5, -7) two bytes >>= toList) `gives` [-9, 127 :: Int8]
  (avgPoolQuantizedHalfAway (0.5, 100) (0.5, -7) two bytes >>= toList) `gives` [-10, 127 :: Int8]
  refused "input_scale is -1" (avgPoolQuantized (-1, 0) (1, 0 :: Int8) two bytes)
  refused "input is uint16" (avgPoolQuantized (1, 0) (1, 0 :: Int8) two wide)
  refused "output is int64" (avgPoolQuantized (1, 0) (1, maxBound :: Int64) two bytes)

math :: IO ()
math = do
  x <- floats [3] [1, 4, 16]
  y <- floats [2, 1] [1, 2]
  (Math.sqrt x >>= (`Math.div` y) >>= (`Math.subScalar` 1) >>= toList) `gives` [0, 1, 3, -0.5, 0, 1]
  let lazyX = Expr.fromTensor x
      lazyY = Expr.fromTensor y
      values expression = Expr.toTensor expression >>= toList
  values (16 / sqrt lazyX - Expr.mulScalar lazyY 2) `gives` [14, 6, 2, 12, 4, 0]
  values (Expr.maxPool (window [2]) (-lazyY) + Expr.avgPool (window [2]) lazyY) `gives` [0.5]

  frozen <- Expr.eval lazyX
  Expr.toTensorInto x (negate lazyX)
  mapM values [lazyX, frozen] `gives` [[-1, -4, -16], [1, 4, 16]]

  two <- floats [2] [1, 2]
  refused "tensor_add" (Math.add x two)
  refused "ndpool_expr_add" (evaluate (lazyX + Expr.fromTensor two))
  refused "the output is [2], needs [3]" (Expr.toTensorInto two lazyX)

-- The methods that have defaults, at both signs of every binade of the type and at the special values, against Double's.
floating :: (Element a, Enum a, RealFloat a, Show a) => (a -> Double) -> (Double -> a) -> IO ()
floating widen nearest = do
  let (lowest, highest) = floatRange (nearest 0)
      digits = floatDigits (nearest 0)
      magnitudes = [scaleFloat e m | e <- [lowest - digits .. highest - 1], m <- [1, 1.3, 2 * log 2]] ++ [1 .. 750]
      inputs = 0 / 0 : [sign * m | m <- 0 : 1 / 0 : magnitudes, sign <- [1, -1]]
      unit y = scaleFloat (max lowest (exponent y) - digits) 1
      close got wanted
        | isNaN wanted = isNaN got
        | isInfinite wanted || wanted == 0 = got == wanted
        | otherwise = abs (got - wanted) <= 4 * unit wanted
  x <- Expr.fromTensor <$> fromList [length inputs] inputs
  let method :: String -> (forall b. Floating b => b -> b) -> IO ()
      method name function = do
        results <- Expr.toTensor (function x) >>= toList
        forM_ (zip inputs results) $ \(input, got) ->
          check (unwords [name, show input, "is", show got]) (close got (nearest (function (widen input))))
  method "log1pexp" log1pexp
  method "log1mexp" log1mexp
  method "log1p" log1p
  method "expm1" expm1
  method "recip" recip
  method "negate" negate
  method "logBase 2" (logBase 2)
  method "** 0.5" (** 0.5)
  method "2 **" (2 **)

-- The first two lie just above a tie between two Floats, and the nearest Double is the tie itself.
literals :: IO ()
literals = do
  let value expression = Expr.toTensor expression >>= toList
  value 16777217.0000000001 `gives` [16777218 :: Float]
  value 1152921573326323713 `gives` [2 ^ (60 :: Int) + 2 ^ (37 :: Int) :: Float]
  value 18446744073709555711 `gives` [2 ^ (64 :: Int) + 4096 :: Double]
  value pi `gives` [pi :: Float]
  value (recip (-0)) `gives` [-1 / 0 :: Double]

reductions :: IO ()
reductions = do
  x <- floats [2, 3] [1, 7, 4, 3, 3, 0]
  pair <- floats [2] [3, -3]
  bytes <- fromList [2] [200, 100 :: Word8]
  let rows = R.over [-1]
      lazily expression = Expr.toTensor expression >>= toList
  mapM (\f -> f rows x >>= toList) [R.sum, R.mean, R.max, R.min, R.var, R.norm 1]
    `gives` [[12, 6], [4, 2], [7, 3], [1, 0], [6, 2], [12, 6]]
  (R.std rows {R.unbiased = True} x >>= (`readElement` [0])) `gives` 3
  (shape <$> R.logsumexp rows {R.keepAxes = True} x) `gives` [2, 1]
  (R.sumIntegers (R.over []) bytes >>= toList) `gives` [300]
  mapM (\f -> f rows x >>= toList) [R.argmax, R.argmin] `gives` [[1, 0], [0, 2]]
  (R.topk 1 2 x >>= \(best, places) -> (,) <$> toList best <*> toList places) `gives` ([7, 4, 3, 3], [1, 2, 0, 1])
  (Math.abs pair >>= R.softmax 0 >>= toList) `gives` [0.5, 0.5]
  (R.layerNorm 1 (Just pair) (Just pair) 0 pair >>= toList) `gives` [6, 0]
  (R.rmsNorm 1 Nothing 0 pair >>= toList) `gives` [1, -1]
  (Math.clamp (-1, 2) pair >>= Math.where_ bytes pair >>= toList) `gives` [3, -3]
  refused "axes[1]" (R.sum (R.over [0, 0]) x)
  refused "needs one" (R.argmax (R.over []) x)

  let (lazyX, lazyPair) = (Expr.fromTensor x, Expr.fromTensor pair)
  lazily (LazyR.sum rows (Expr.where_ (Expr.gtScalar lazyX 2) lazyX 0)) `gives` [11, 6]
  lazily (LazyR.logSoftmax 0 (100 * Expr.clamp (-1, 1) lazyPair)) `gives` [0, -200]
  lazily (LazyR.layerNorm 1 Nothing (Just lazyPair) 0 lazyPair) `gives` [4, -4]
  (Expr.toTensor (LazyR.sumIntegers rows (Expr.fromTensor bytes)) >>= toList) `gives` [300]
  refused "needs sumIntegers" (evaluate (LazyR.sum rows (Expr.fromTensor bytes)))

filters :: IO ()
filters = do
  x <- floats [5] [1, 7, 4, 0 / 0, 2]
  clean <- floats [3] [1, 7, 4]
  let three = (F.sliding [3]) {F.skipNaN = True}
      pairs = (F.sliding [2]) {F.trailing = True}
  mapM (\f -> f three x >>= toList) [F.max, F.min] `gives` [[7, 7, 7, 4, 2], [1, 1, 4, 2, 2]]
  (F.median three {F.border = F.Wrap} x >>= toList) `gives` [2, 4, 5.5, 3, 1.5]
  (F.sum pairs {F.border = F.Constant 10} clean >>= toList) `gives` [11, 8, 11]
  (map isNaN <$> (F.mean pairs {F.minCount = 2} clean >>= toList)) `gives` [True, False, False]
  (F.std pairs clean >>= toList) `gives` [0, 3, 1.5]
  (F.var pairs {F.unbiased = True, F.border = F.Nearest} clean >>= toList) `gives` [0, 18, 4.5]
  (F.pad [(2, 1)] F.Mirror clean >>= toList) `gives` [4, 7, 1, 7, 4, 7]
  (F.flip [] clean >>= toList) `gives` [4, 7, 1]
  gap <- floats [3, 1] [0 / 0, 3, 5]
  mapM (\f -> f (window [3]) gap >>= toList) [F.nanMaxPool, F.nanMinPool, F.nanAvgPool] `gives` [[5], [3], [4]]
  refused "NDPOOL_ROUND_HALF_AWAY" (F.max three {F.halfAway = True} x)
  refused "needs 1" (F.pad [] F.Wrap x)

run :: IO ()
run = do
  tensors >> pooling >> narrowTypes >> math >> reductions >> filters
  floating float2Double double2Float >> floating id id >> literals
