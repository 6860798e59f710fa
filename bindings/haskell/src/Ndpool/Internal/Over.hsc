-- | The axes and the flags of a reduction.
module Ndpool.Internal.Over (Over (..), over, Along, withOver, withOneAxis) where

import Data.Word (Word32)
import Foreign (Ptr, withArrayLen)
import Foreign.C.Types (CInt)

import Ndpool.Internal.Call

#include <ndpool.h>

-- | Start from 'over'. A function refuses a field that is set and means nothing to it.
data Over = Over
  { axes :: [Int] -- ^ None means all. A negative one counts from the end.
  , skipNaN :: Bool -- ^ NaN is a missing value.
  , keepAxes :: Bool -- ^ The reduced axes stay, with size 1.
  , unbiased :: Bool -- ^ A variance divides by the count less 1.
  , halfAway :: Bool -- ^ A mean of integers rounds halves away from zero, and not to even.
  }
  deriving (Eq, Show)

-- | These axes, with no field set.
over :: [Int] -> Over
over list = Over list False False False False

flags :: Over -> Word32
flags o = sum [bit | (bit, True) <- zip bits [skipNaN o, keepAxes o, unbiased o, halfAway o]]
  where
    bits = [#{const NDPOOL_SKIP_NAN}, #{const NDPOOL_KEEP_AXES}, #{const NDPOOL_UNBIASED}, #{const NDPOOL_ROUND_HALF_AWAY}]

-- | The arguments that a C function has for them.
type Along rest = CInt -> Ptr CInt -> Word32 -> rest

withOver :: Over -> Along (IO a) -> IO a
withOver o action = do
  list <- mapM (cInt "axes") (axes o)
  withArrayLen list $ \count pointer -> cInt "axes" count >>= \naxes -> action naxes pointer (flags o)

withOneAxis :: String -> Over -> (CInt -> Word32 -> IO a) -> IO a
withOneAxis function o action = case axes o of
  [axis] -> cInt function axis >>= (`action` flags o)
  others -> refuseShape (function ++ ": got the axes " ++ show others ++ ", needs one")
