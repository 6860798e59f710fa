{-# LANGUAGE CApiFFI, ScopedTypeVariables #-}

-- | Single elements in their own type. The @tensor_get1d@ family carries doubles, which cannot hold every int64.
module Ndpool.Internal.Indexing (getElement, setElement) where

import Control.Monad (void)
import Foreign hiding (void)
import Foreign.C.Types

import Ndpool.Internal.Types

foreign import capi unsafe "ndpool.h" tensor_n_dimension :: Ptr CState -> Handle a -> IO CInt
foreign import capi unsafe "ndpool.h" tensor_get_element :: Ptr CState -> Handle a -> Ptr Int64 -> Ptr a -> IO Status
foreign import capi unsafe "ndpool.h" tensor_set_element :: Ptr CState -> Handle a -> Ptr Int64 -> Ptr a -> IO Status

-- The library reads an entry for each axis, so another number of them goes to @refuse@.
withIndex :: Ptr CState -> Handle a -> [CLLong] -> IO b -> (Ptr Int64 -> IO Status) -> IO ()
withIndex state tensor index refuse action = do
  axes <- tensor_n_dimension state tensor
  if fromIntegral axes == length index then void (withArray index (action . castPtr)) else void refuse

-- | All bits are zero after a failure.
getElement :: forall a b. Storable a => Ptr CState -> Handle a -> [CLLong] -> IO b -> IO a
getElement state tensor index refuse = alloca $ \value -> do
  fillBytes value 0 (sizeOf (undefined :: a))
  withIndex state tensor index refuse $ \entries -> tensor_get_element state tensor entries value
  peek value
{-# INLINABLE getElement #-}

setElement :: Storable a => Ptr CState -> Handle a -> [CLLong] -> a -> IO b -> IO ()
setElement state tensor index value refuse =
  withIndex state tensor index refuse $ \entries -> with value (tensor_set_element state tensor entries)
{-# INLINABLE setElement #-}
