-- | A filter's window, and its C form.
module Ndpool.Internal.Sliding (Filter (..), Border (..), sliding, CFilter, withFilter, borderAndFill) where

import Control.Monad (when)
import Foreign

import Ndpool.Internal.Call (refuseShape)

#include <ndpool.h>

-- | What lies left of @a b c d@.
data Border
  = Shrink -- ^ Nothing: a window there holds fewer values.
  | Constant Double -- ^ This value.
  | Nearest -- ^ @a a a@
  | Reflect -- ^ @c b a@
  | Mirror -- ^ @d c b@
  | Wrap -- ^ @b c d@
  deriving (Eq, Show)

-- | Start from 'sliding'. A function refuses a flag that is set and means nothing to it.
data Filter = Filter
  { size :: [Int] -- ^ Along the leading axes. Up to three may be above 1.
  , border :: Border -- ^ What lies outside the tensor.
  , trailing :: Bool -- ^ The window ends at its element, and is not centred on it.
  , skipNaN :: Bool -- ^ NaN is a missing value.
  , minCount :: Int -- ^ A window with fewer values gives NaN.
  , unbiased :: Bool -- ^ A variance divides by the count less 1.
  , halfAway :: Bool -- ^ A mean or a median of integers rounds halves away from zero, and not to even.
  }
  deriving (Eq, Show)

-- | A centred window of these sizes, with a shrinking border.
sliding :: [Int] -> Filter
sliding sizes = Filter sizes Shrink False False 1 False False

borderAndFill :: Border -> (Int32, Double)
borderAndFill kind = case kind of
  Shrink -> (#{const NDPOOL_BORDER_SHRINK}, 0)
  Constant fill -> (#{const NDPOOL_BORDER_CONSTANT}, fill)
  Nearest -> (#{const NDPOOL_BORDER_NEAREST}, 0)
  Reflect -> (#{const NDPOOL_BORDER_REFLECT}, 0)
  Mirror -> (#{const NDPOOL_BORDER_MIRROR}, 0)
  Wrap -> (#{const NDPOOL_BORDER_WRAP}, 0)

data {-# CTYPE "ndpool.h" "ndpool_filter" #-} CFilter

withFilter :: Filter -> (Ptr CFilter -> IO a) -> IO a
withFilter f action = allocaBytesAligned #{size ndpool_filter} #{alignment ndpool_filter} $ \c -> do
  let (kind, fill) = borderAndFill (border f)
      flag isSet value = if isSet f then value else 0 :: Word32
  when (length (size f) > #{const NDPOOL_MAX_AXES}) $
    refuseShape ("filter: got " ++ show (length (size f)) ++ " sizes, takes up to 16")
  fillBytes c 0 #{size ndpool_filter}
  pokeArray (#{ptr ndpool_filter, size} c) (map fromIntegral (size f) :: [Int64])
  #{poke ndpool_filter, border} c kind
  #{poke ndpool_filter, fill} c fill
  #{poke ndpool_filter, min_count} c (fromIntegral (minCount f) :: Int64)
  #{poke ndpool_filter, flags} c $
    flag trailing #{const NDPOOL_TRAILING}
      .|. flag skipNaN #{const NDPOOL_SKIP_NAN}
      .|. flag unbiased #{const NDPOOL_UNBIASED}
      .|. flag halfAway #{const NDPOOL_ROUND_HALF_AWAY}
  action c
