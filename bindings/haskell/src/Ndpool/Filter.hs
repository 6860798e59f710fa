-- | Filters, padding, flipping, and pooling that skips NaN. Each gives a new tensor. Some names are also the Prelude's:
-- import this module qualified.
module Ndpool.Filter
  ( Filter (..), Border (..), sliding, max, min, sum, mean, var, std, median, pad, flip
  , nanMaxPool, nanMinPool, nanAvgPool
  ) where

import Prelude hiding (flip, max, min, sum)

import qualified Ndpool.Internal.Filter as Filter
import Ndpool.Internal.Op
import qualified Ndpool.Internal.Pool as Pool
import Ndpool.Internal.Sliding
import Ndpool.Internal.Tensor
import Ndpool.Internal.Types
import Ndpool.Internal.Window

-- | The largest value of the window around each element. NaN wins, unless it is skipped.
max :: Element a => Filter -> Tensor a -> IO (Tensor a)
max f x = new (Filter.max f x)

-- | As 'max'.
min :: Element a => Filter -> Tensor a -> IO (Tensor a)
min f x = new (Filter.min f x)

-- | That of integers saturates.
sum :: Element a => Filter -> Tensor a -> IO (Tensor a)
sum f x = new (Filter.sum f x)

-- | That of integers is rounded.
mean :: Element a => Filter -> Tensor a -> IO (Tensor a)
mean f x = new (Filter.mean f x)

-- | The variance.
var :: Element a => Filter -> Tensor a -> IO (Tensor a)
var f x = new (Filter.var f x)

-- | The square root of 'var'.
std :: Element a => Filter -> Tensor a -> IO (Tensor a)
std f x = new (Filter.std f x)

-- | That of an even count is the 'mean' of the middle two.
median :: Element a => Filter -> Tensor a -> IO (Tensor a)
median f x = new (Filter.median f x)

-- | Each axis gets a pad in front and one behind. The border cannot be 'Shrink'.
pad :: Element a => [(Int, Int)] -> Border -> Tensor a -> IO (Tensor a)
pad pads kind x = new (Filter.pad pads kind x)

-- | Reverses these axes, or all if there are none. A negative one counts from the end.
flip :: Element a => [Int] -> Tensor a -> IO (Tensor a)
flip list x = new (Filter.flip list x)

-- | As 'Ndpool.maxPool', but only a window that holds nothing else gives NaN.
nanMaxPool :: Element a => Window -> Tensor a -> IO (Tensor a)
nanMaxPool w x = new (Pool.nanMaxPool w x)

-- | As 'nanMaxPool'.
nanMinPool :: Element a => Window -> Tensor a -> IO (Tensor a)
nanMinPool w x = new (Pool.nanMinPool w x)

-- | As 'Ndpool.avgPool', but a NaN is neither added nor counted.
nanAvgPool :: Element a => Window -> Tensor a -> IO (Tensor a)
nanAvgPool w x = new (Pool.nanAvgPool w x)
