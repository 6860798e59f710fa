{-# LANGUAGE CApiFFI #-}

-- | What the seven TH modules share: states, errors and storages. Each of them exports all of this too.
--
-- A @c_@ function throws nothing. It leaves its error in its state, for 'lastError' and 'checked'. Do not pass
-- 'nullPtr' for the state if you read errors: a green thread may have moved to another OS thread by then.
module Ndpool.TH
  ( -- * Types
    CState, C'Tensor, C'Storage, C'THLongStorage, CDescBuff
    -- * States and errors
  , c_newState, c_freeState, withState, NdpoolError (..), lastError, checked
    -- * Storages
  , c_storageNewWithSize, c_storageFree, c_storageSize, c_storageData, withLongStorage
  ) where

import Control.Exception (bracket)
import Foreign
import Foreign.C.Types

import Ndpool.Internal.Call
import Ndpool.Internal.Types

-- | A list of sizes or strides.
type C'THLongStorage = C'Storage CLLong

-- | A C string from @malloc@: read it with @peekCString . castPtr@, and 'free' it.
data CDescBuff

foreign import capi safe "ndpool.h" storage_new_with_size :: Ptr CState -> Int32 -> CLLong -> IO (Ptr (C'Storage a))
-- | Drops a reference to a storage.
foreign import capi safe "ndpool.h storage_free" c_storageFree :: Ptr CState -> Ptr (C'Storage a) -> IO ()
-- | The number of its elements.
foreign import capi unsafe "ndpool.h storage_size" c_storageSize :: Ptr CState -> Ptr (C'Storage a) -> IO CLLong
-- | The address of its first element.
foreign import capi unsafe "ndpool.h storage_data" c_storageData :: Ptr CState -> Ptr (C'Storage a) -> IO (Ptr a)

-- | A new storage of zeros.
c_storageNewWithSize :: Element a => Ptr CState -> CLLong -> IO (Ptr (C'Storage a))
c_storageNewWithSize state = typed []
  where
    typed :: Element a => [a] -> CLLong -> IO (Ptr (C'Storage a))
    typed proxy = storage_new_with_size state (dtype proxy)

-- | Lends a storage that holds the numbers.
withLongStorage :: [CLLong] -> (Ptr C'THLongStorage -> IO a) -> IO a
withLongStorage numbers action = bracket create (c_storageFree nullPtr) $ \storage -> do
  c_storageData nullPtr storage >>= (`pokeArray` numbers)
  action storage
  where
    create = call $ \state -> c_storageNewWithSize state (fromIntegral (length numbers))
