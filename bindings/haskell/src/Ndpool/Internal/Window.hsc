-- | Pooling windows, and their C form.
module Ndpool.Internal.Window
  ( Window (..), Layout (..), Padding (..), window, adaptive, CWindow, withWindow, withHalfAwayWindow, withNaNSkipped
  ) where

import Control.Monad (unless, when, zipWithM_)
import Foreign

import Ndpool.Internal.Call (refuseShape)

#include <ndpool.h>

-- | Where the channels lie. A batch axis in front is optional.
data Layout = ChannelsLast | ChannelsFirst
  deriving (Eq, Show)

-- | What lies around the input.
data Padding
  = Valid -- ^ None.
  | Pad [Int] -- ^ The same at both ends of each axis.
  | PadEnds [Int] [Int] -- ^ In front, and behind.
  | SameUpper -- ^ @ceil (n / stride)@ outputs, with the odd pad behind.
  | SameLower -- ^ The same, with the odd pad in front.
  | Adaptive [Int] -- ^ That many outputs, which cover the input. It takes no kernel.
  deriving (Eq, Show)

-- | Start from 'window' or 'adaptive'. A list has an entry for each of 1 to 3 pooled axes, or none for its default.
data Window = Window
  { kernel :: [Int] -- ^ The taps along each axis.
  , stride :: [Int] -- ^ By default the kernel.
  , dilation :: [Int] -- ^ The step between taps. By default 1.
  , padding :: Padding -- ^ By default none.
  , layout :: Layout -- ^ By default channels last.
  , ceilMode :: Bool -- ^ Whether a last window may overhang the padded input.
  , countPadding :: Bool -- ^ Whether averages count the pads.
  , divisor :: Maybe Int -- ^ What averages divide by, in place of the count.
  , indexWholeTensor :: Bool -- ^ Whether an index is an offset in the whole input, not in one channel's plane.
  }
  deriving (Eq, Show)

-- | Channels last, no padding, and a stride of one kernel.
window :: [Int] -> Window
window sizes = Window sizes [] [] Valid ChannelsLast False False Nothing False

-- | That many outputs along each axis. All 1 is global pooling.
adaptive :: [Int] -> Window
adaptive outputs = (window []) {padding = Adaptive outputs}

data {-# CTYPE "ndpool.h" "ndpool_window" #-} CWindow

-- These flags are no fields of 'Window', since a new field would break the programs that use its constructor.
withWindow, withHalfAwayWindow, withNaNSkipped :: Window -> (Ptr CWindow -> IO a) -> IO a
withWindow = withFlags 0
withHalfAwayWindow = withFlags #{const NDPOOL_ROUND_HALF_AWAY}
withNaNSkipped = withFlags #{const NDPOOL_SKIP_NAN}

withFlags :: Word32 -> Window -> (Ptr CWindow -> IO a) -> IO a
withFlags extra w action = allocaBytesAligned #{size ndpool_window} #{alignment ndpool_window} $ \c -> do
  let rank = length (case padding w of Adaptive outputs -> outputs; _ -> kernel w)
      setMode mode = #{poke ndpool_window, mode} c (mode :: Int32)
      setAxes :: String -> Ptr Int64 -> [Int] -> IO ()
      setAxes name field list = unless (null list) $ do
        when (length list /= rank) $
          refuseShape (concat ["window: ", name, " is ", show list, " for ", show rank, " axes"])
        zipWithM_ (\axis -> pokeElemOff field axis . fromIntegral) [0 ..] list
      setPads front back = do
        setAxes "padding" (#{ptr ndpool_window, pad_begin} c) front
        setAxes "padding" (#{ptr ndpool_window, pad_end} c) back
      flag isSet value = if isSet w then value else 0 :: Word32
  when (rank < 1 || rank > 3) $ refuseShape ("window: got " ++ show rank ++ " axes, needs 1 to 3")
  fillBytes c 0 #{size ndpool_window}
  #{poke ndpool_window, rank} c (fromIntegral rank :: Int32)
  when (layout w == ChannelsFirst) $ #{poke ndpool_window, layout} c (#{const NDPOOL_CHANNELS_FIRST} :: Int32)
  #{poke ndpool_window, flags} c $
    extra
      .|. flag ceilMode #{const NDPOOL_CEIL_MODE}
      .|. flag countPadding #{const NDPOOL_COUNT_PADDING}
      .|. flag indexWholeTensor #{const NDPOOL_INDEX_WHOLE_TENSOR}
  #{poke ndpool_window, divisor} c (maybe 0 fromIntegral (divisor w) :: Int64)
  setAxes "kernel" (#{ptr ndpool_window, kernel} c) (kernel w)
  setAxes "stride" (#{ptr ndpool_window, stride} c) (stride w)
  setAxes "dilation" (#{ptr ndpool_window, dilation} c) (dilation w)
  case padding w of
    Valid -> pure ()
    Pad both -> setPads both both
    PadEnds front back -> setPads front back
    SameUpper -> setMode #{const NDPOOL_SAME_UPPER}
    SameLower -> setMode #{const NDPOOL_SAME_LOWER}
    Adaptive outputs -> setMode #{const NDPOOL_ADAPTIVE} >> setAxes "adaptive" (#{ptr ndpool_window, output} c) outputs
  action c
