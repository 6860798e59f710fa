{-# LANGUAGE CApiFFI #-}

-- | The end of the program. GHC then runs every C finalizer, and does not wait for threads that are in @safe@ calls.
--
-- The package's own handles survive that because a call holds a reference of its own: see 'retaining'. Nothing can keep
-- the finalizer of a borrowed buffer from running, nor an OpenCL driver from shutting down. So a program that has used
-- either first waits for its calls, which go through the gate of @exit_gate.h@: see 'awaitCallsAtExit'.
module Ndpool.Internal.Exit (retaining, awaitCallsAtExit, gated) where

import Control.Concurrent (forkIO, newEmptyMVar, takeMVar, yield)
import Control.Exception (bracket_, finally, mask_)
import Control.Monad (forever, when)
import Foreign
import Foreign.C.Types (CInt (..))

foreign import ccall "&ndpool_hs_close" close :: FinalizerPtr ()
foreign import capi unsafe "exit_gate.h" ndpool_hs_is_closed :: IO CInt
foreign import capi unsafe "exit_gate.h" ndpool_hs_process :: IO (Ptr ())
foreign import capi unsafe "exit_gate.h" ndpool_hs_is_watched :: IO CInt
foreign import capi unsafe "exit_gate.h" ndpool_hs_set_watched :: IO ()

-- | @retaining retain release@ is 'withForeignPtr' with one more reference, which the finalizer does not drop.
retaining :: (Ptr a -> IO r) -> (Ptr a -> IO ()) -> ForeignPtr a -> (Ptr a -> IO b) -> IO b
retaining retain release owner action =
  withForeignPtr owner $ \handle -> bracket_ (retain handle) (release handle) (action handle)
{-# INLINE retaining #-}

-- | At exit GHC drops every thread that is not in a foreign call, collects, and only then finalizes what is still
-- alive. So the finalizer of an object that only a sleeping thread holds runs before that of any operand of a call.
awaitCallsAtExit :: IO ()
awaitCallsAtExit = mask_ $ do
  watched <- ndpool_hs_is_watched
  when (watched == 0) $ do
    sentinel <- ndpool_hs_process >>= newForeignPtr close
    never <- newEmptyMVar
    -- Without this root the thread would be woken as deadlocked.
    _ <- newStablePtr never
    -- Exit runs no handler. Any other end of the thread must not close the gate.
    _ <- forkIO (takeMVar never `finally` newStablePtr sentinel)
    ndpool_hs_set_watched

-- | Wraps a call through the gate. If that has closed, the call may not have run, so its result must not be used: the
-- thread goes back to the scheduler, which ends it.
gated :: IO a -> IO a
gated action = action <* (ndpool_hs_is_closed >>= \closed -> when (closed /= 0) (forever yield))
{-# INLINE gated #-}
