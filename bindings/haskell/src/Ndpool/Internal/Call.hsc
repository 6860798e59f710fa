{-# LANGUAGE CApiFFI #-}

-- | States, and the turning of their errors into exceptions.
module Ndpool.Internal.Call
  ( NdpoolError (..), c_newState, c_freeState, withState, lastError, checked, call, refuseShape, refuseDtype, cInt
  , refuseArgument, dtypeName, setThreads, setDevice, devices
  ) where

import Control.Exception (Exception (..), bracket, throwIO)
import Control.Monad (forM, void)
import Data.Bits (toIntegralSized)
import Data.Int (Int32)
import Foreign.C
import Foreign.Ptr (Ptr, nullPtr)
import System.IO.Unsafe (unsafePerformIO)

import Ndpool.Internal.Exit
import Ndpool.Internal.Types

#include <ndpool.h>

-- | What every failure throws.
data NdpoolError = NdpoolError
  { errorStatus :: Int -- ^ A status of @ndpool.h@. "Ndpool.Status" has a type for it.
  , errorMessage :: String -- ^ It names the function and the argument.
  }
  deriving (Eq, Show)

instance Exception NdpoolError where
  displayException = errorMessage

-- | A new state, which 'c_freeState' frees.
foreign import capi unsafe "ndpool.h ndpool_state_new" c_newState :: IO (Ptr CState)
-- | Frees a state. The handles that were made with it live on.
foreign import capi unsafe "ndpool.h ndpool_state_free" c_freeState :: Ptr CState -> IO ()
foreign import capi unsafe "ndpool.h" ndpool_last_status :: Ptr CState -> IO Status
foreign import capi unsafe "ndpool.h" ndpool_clear_error :: Ptr CState -> IO ()
foreign import capi unsafe "ndpool.h" ndpool_state_set_threads :: Ptr CState -> CInt -> IO Status
foreign import capi safe "exit_gate.h gated_ndpool_state_set_device" ndpool_state_set_device
  :: Ptr CState -> CInt -> IO Status
foreign import capi safe "exit_gate.h gated_ndpool_device_count" ndpool_device_count :: IO CInt

-- capi cannot say that a result is const.
foreign import ccall unsafe ndpool_last_error :: Ptr CState -> IO CString
foreign import ccall unsafe ndpool_dtype_name :: Int32 -> CString
foreign import ccall safe ndpool_device_name :: CInt -> IO CString

-- | Runs an action with a new state.
withState :: (Ptr CState -> IO a) -> IO a
withState = bracket c_newState c_freeState

-- | The last failure of a call that was given this state. It stays through calls that succeed.
lastError :: Ptr CState -> IO (Maybe NdpoolError)
lastError state = do
  status <- ndpool_last_status state
  if status == #{const NDPOOL_OK}
    then pure Nothing
    else Just . NdpoolError (fromIntegral status) <$> (ndpool_last_error state >>= peekCString)

throwLastError :: Ptr CState -> IO ()
throwLastError state = lastError state >>= mapM_ throwIO

-- | Forgets the state's error, runs the action, and throws the error that it left there.
checked :: Ptr CState -> IO a -> IO a
checked state action = ndpool_clear_error state >> action <* throwLastError state

-- | Each call has its own state: a green thread may change its OS thread between a failure and reading the message.
call :: (Ptr CState -> IO a) -> IO a
call action = withState $ \state -> gated (action state) <* throwLastError state
{-# INLINE call #-}

dtypeName :: Int32 -> String
dtypeName = unsafePerformIO . peekCAString . ndpool_dtype_name

refuseArgument, refuseShape, refuseDtype :: String -> IO a
refuseArgument = throwIO . NdpoolError #{const NDPOOL_ERROR_ARGUMENT}
refuseDtype = throwIO . NdpoolError #{const NDPOOL_ERROR_DTYPE}
refuseShape = throwIO . NdpoolError #{const NDPOOL_ERROR_SHAPE}

-- | Refuses, in the name of a function, a number that would wrap.
cInt :: String -> Int -> IO CInt
cInt function number = maybe (throwIO tooLarge) pure (toIntegralSized number)
  where
    tooLarge = NdpoolError #{const NDPOOL_ERROR_OVERFLOW} (function ++ ": " ++ show number ++ " does not fit a C int")

-- A NULL state sets the default but keeps its error in the OS thread, so the value is tried on a real one first.
setDefault :: String -> (Ptr CState -> CInt -> IO Status) -> Int -> IO ()
setDefault function set number = do
  value <- cInt function number
  void (call (`set` value) >> gated (set nullPtr value))

-- | The most threads that one call may use, for the whole process. 0 is automatic.
setThreads :: Int -> IO ()
setThreads = setDefault "setThreads" ndpool_state_set_threads

-- | Chooses where the process evaluates expressions, by its place in 'devices'.
setDevice :: Int -> IO ()
setDevice device = awaitCallsAtExit >> setDefault "setDevice" ndpool_state_set_device device

-- | The names of the devices: the CPU, then those of OpenCL.
devices :: IO [String]
devices = do
  count <- awaitCallsAtExit >> gated ndpool_device_count
  forM [0 .. count - 1] $ \device -> ndpool_device_name device >>= peekCString
