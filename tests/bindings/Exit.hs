-- | Returns from main while another thread is in a call on the kind of memory that the argument names. That memory is
-- large enough to be unmapped when it is freed, so a finalizer that runs under the call ends in a fault.
module Main (main) where

import Control.Concurrent
import Control.Exception (bracket)
import Control.Monad (forever, unless, void)
import Foreign hiding (void)
import qualified Foreign.Concurrent as Concurrent
import Foreign.C.Types (CSize (..))
import System.Environment (getArgs)
import System.Exit (die)

import Ndpool
import qualified Ndpool.Expr as Expr
import qualified Ndpool.Math as Math
import qualified Ndpool.TH.Float as TH

foreign import ccall unsafe linger_at_exit :: IO ()
foreign import ccall safe read_forever :: Ptr Float -> CSize -> IO ()
foreign import ccall safe pool_forever :: Ptr (TH.C'Tensor Float) -> IO ()

sizes :: [Int]
sizes = [2048, 2048, 4]

owned :: IO (Tensor Float)
owned = zeros sizes

-- A buffer with a C finalizer of its own, which the package cannot keep from running.
malloced :: IO (ForeignPtr Float)
malloced = callocArray (product sizes) >>= newForeignPtr finalizerFree

pool :: Tensor Float -> IO ()
pool = void . maxPool (window [3, 3]) {stride = [1, 1]}

evaluateSine :: Tensor Float -> IO ()
evaluateSine = void . Expr.toTensor . sin . Expr.fromTensor

cloneByTH :: Tensor Float -> IO ()
cloneByTH x = TH.withState $ \state -> withTensor x $ \handle ->
  bracket (TH.c_newClone state (castPtr handle)) (TH.c_free state) (const (pure ()))

-- The step that the other thread repeats.
step :: String -> IO (IO ())
step name = case name of
  "tensor" -> pool <$> owned
  "math" -> void . Math.sin <$> owned
  "expr" -> void . Expr.eval . sin <$> (owned >>= Expr.eval . Expr.fromTensor)
  "th" -> cloneByTH <$> owned
  "handle" -> (`withTensor` pool_forever) <$> owned
  "elements" -> (`withForeignPtr` (`read_forever` fromIntegral (product sizes))) <$> (owned >>= toForeignPtr)
  "borrowed-pool" -> pool <$> borrowed
  "borrowed-quantized" -> do
    bytes <- callocArray (product sizes) >>= newForeignPtr finalizerFree >>= fromForeignPtr sizes
    pure (void (avgPoolQuantized (1, 0 :: Word8) (2, 0 :: Int8) (window [3, 3]) {stride = [1, 1]} bytes))
  "borrowed-math" -> void . Math.sin <$> borrowed
  "borrowed-fill" -> (`fill` 1) <$> borrowed
  "borrowed-expr" -> evaluateSine <$> borrowed
  "borrowed-th" -> cloneByTH <$> borrowed
  "borrowed-twice" -> do
    whole <- malloced
    part <- withForeignPtr whole (`Concurrent.newForeignPtr` touchForeignPtr whole)
    pool <$> fromForeignPtr sizes part
  "device" -> setDevice 1 >> evaluateSine <$> owned
  _ -> die ("no such case: " ++ name)
  where
    borrowed = malloced >>= fromForeignPtr sizes

main :: IO ()
main = do
  unless rtsSupportsBoundThreads (die "this needs -threaded")
  linger_at_exit
  repeated <- getArgs >>= step . concat
  started <- newEmptyMVar
  _ <- forkIO (putMVar started () >> forever repeated)
  takeMVar started
  threadDelay 5000
