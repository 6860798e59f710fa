{-# LANGUAGE CApiFFI #-}

-- | Filters, padding, flipping, and pooling that skips NaN. Each gives a new tensor. Some names are also the Prelude's:
-- import this module qualified.
module Ndpool.Filter
  ( Filter (..), Border (..), sliding, max, min, sum, mean, var, std, median, pad, flip
  , nanMaxPool, nanMinPool, nanAvgPool
  ) where

import Control.Monad (when)
import Foreign (Int32, Int64, Ptr, nullPtr, withArray, withArrayLen)
import Foreign.C.Types (CInt (..))
import Prelude hiding (flip, max, min, sum)

import Ndpool.Internal.Call
import Ndpool.Internal.Filter
import Ndpool.Internal.Tensor
import Ndpool.Internal.Types
import Ndpool.Internal.Window

type Call a rest = Ptr CState -> Handle a -> Handle a -> rest
type Statistic a = Call a (Ptr CFilter -> IO Status)
type Extreme a = Ptr CState -> Handle a -> Handle Int64 -> Handle a -> Ptr CWindow -> IO Status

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
foreign import capi safe "exit_gate.h gated_tensor_max_pool" tensor_max_pool :: Extreme a
foreign import capi safe "exit_gate.h gated_tensor_min_pool" tensor_min_pool :: Extreme a
foreign import capi safe "exit_gate.h gated_tensor_avg_pool" tensor_avg_pool :: Call a (Ptr CWindow -> IO Status)

apply :: Element a => Tensor a -> Call a (IO Status) -> IO (Tensor a)
apply x run = withTensor x $ \input -> computed $ \state out -> run state out input

statistic :: Element a => Statistic a -> Filter -> Tensor a -> IO (Tensor a)
statistic run f x = withFilter f $ \c -> apply x $ \state out input -> run state out input c

-- | The largest value of the window around each element. NaN wins, unless it is skipped.
max :: Element a => Filter -> Tensor a -> IO (Tensor a)
max = statistic tensor_max_filter

-- | As 'max'.
min :: Element a => Filter -> Tensor a -> IO (Tensor a)
min = statistic tensor_min_filter

-- | That of integers saturates.
sum :: Element a => Filter -> Tensor a -> IO (Tensor a)
sum = statistic tensor_sum_filter

-- | That of integers is rounded.
mean :: Element a => Filter -> Tensor a -> IO (Tensor a)
mean = statistic tensor_mean_filter

-- | The variance.
var :: Element a => Filter -> Tensor a -> IO (Tensor a)
var = statistic tensor_var_filter

-- | The square root of 'var'.
std :: Element a => Filter -> Tensor a -> IO (Tensor a)
std = statistic tensor_std_filter

-- | That of an even count is the 'mean' of the middle two.
median :: Element a => Filter -> Tensor a -> IO (Tensor a)
median = statistic tensor_median_filter

-- | Each axis gets a pad in front and one behind. The border cannot be 'Shrink'.
pad :: Element a => [(Int, Int)] -> Border -> Tensor a -> IO (Tensor a)
pad pads kind x = do
  when (length pads /= length (shape x)) $
    refuseShape (concat ["pad: got ", show (length pads), " pairs, needs ", show (length (shape x))])
  let withPads side = withArray (map (fromIntegral . side) pads ++ [0])
  withPads fst $ \before -> withPads snd $ \after -> apply x $ \state out input ->
    uncurry (tensor_pad state out input before after) (borderAndFill kind)

-- | Reverses these axes, or all if there are none. A negative one counts from the end.
flip :: Element a => [Int] -> Tensor a -> IO (Tensor a)
flip axes x = do
  list <- mapM (cInt "flip") axes
  withArrayLen list $ \count pointer -> do
    naxes <- cInt "flip" count
    apply x $ \state out input -> tensor_flip state out input naxes pointer

skipping :: Element a => Call a (Ptr CWindow -> IO Status) -> Window -> Tensor a -> IO (Tensor a)
skipping run w x = withNaNSkipped w $ \c -> apply x $ \state out input -> run state out input c

-- | As 'Ndpool.maxPool', but only a window that holds nothing else gives NaN.
nanMaxPool :: Element a => Window -> Tensor a -> IO (Tensor a)
nanMaxPool = skipping $ \state out -> tensor_max_pool state out nullPtr

-- | As 'nanMaxPool'.
nanMinPool :: Element a => Window -> Tensor a -> IO (Tensor a)
nanMinPool = skipping $ \state out -> tensor_min_pool state out nullPtr

-- | As 'Ndpool.avgPool', but a NaN is neither added nor counted.
nanAvgPool :: Element a => Window -> Tensor a -> IO (Tensor a)
nanAvgPool = skipping tensor_avg_pool
