{-# LANGUAGE CApiFFI #-}

-- | Filters, padding and flipping, as calls that lack their output.
module Ndpool.Internal.Filter (max, min, sum, mean, var, std, median, pad, flip) where

import Control.Monad (when)
import Foreign (Int32, Int64, Ptr, withArray, withArrayLen)
import Foreign.C.Types (CInt (..))
import Prelude hiding (flip, max, min, sum)

import Ndpool.Internal.Call
import Ndpool.Internal.Op
import Ndpool.Internal.Sliding
import Ndpool.Internal.Tensor
import Ndpool.Internal.Types

type Call a rest = Ptr CState -> Handle a -> Handle a -> rest
type Statistic a = Call a (Ptr CFilter -> IO Status)

foreign import capi safe "exit_gate.h gated_tensor_max_filter" tensor_max_filter :: Statistic a
foreign import capi safe "exit_gate.h gated_tensor_min_filter" tensor_min_filter :: Statistic a
foreign import capi safe "exit_gate.h gated_tensor_sum_filter" tensor_sum_filter :: Statistic a
foreign import capi safe "exit_gate.h gated_tensor_mean_filter" tensor_mean_filter :: Statistic a
foreign import capi safe "exit_gate.h gated_tensor_var_filter" tensor_var_filter :: Statistic a
foreign import capi safe "exit_gate.h gated_tensor_std_filter" tensor_std_filter :: Statistic a
foreign import capi safe "exit_gate.h gated_tensor_median_filter" tensor_median_filter :: Statistic a
foreign import capi safe "exit_gate.h gated_tensor_pad" tensor_pad
  :: Call a (Ptr Int64 -> Ptr Int64 -> Int32 -> Double -> IO Status)
foreign import capi safe "exit_gate.h gated_tensor_flip" tensor_flip :: Call a (CInt -> Ptr CInt -> IO Status)

statistic :: Statistic a -> Filter -> Tensor a -> Op a
statistic run f x = alike x $ \state out input -> withFilter f (run state out input)

max, min, sum, mean, var, std, median :: Filter -> Tensor a -> Op a
max = statistic tensor_max_filter
min = statistic tensor_min_filter
sum = statistic tensor_sum_filter
mean = statistic tensor_mean_filter
var = statistic tensor_var_filter
std = statistic tensor_std_filter
median = statistic tensor_median_filter

pad :: [(Int, Int)] -> Border -> Tensor a -> Op a
pad pads kind x = Op (zipWith (\(before, after) -> (+ (before + after))) pads <$> currentShape x) $ \state out -> do
  rank <- length <$> currentShape x
  when (length pads /= rank) $ refuseShape (concat ["pad: got ", show (length pads), " pairs, needs ", show rank])
  let withPads side = withArray (map (fromIntegral . side) pads ++ [0])
  withPads fst $ \before -> withPads snd $ \after -> withTensor x $ \input ->
    uncurry (tensor_pad state out input before after) (borderAndFill kind)

flip :: [Int] -> Tensor a -> Op a
flip axes x = alike x $ \state out input -> do
  list <- mapM (cInt "flip") axes
  withArrayLen list $ \entries pointer -> cInt "flip" entries >>= \naxes -> tensor_flip state out input naxes pointer
