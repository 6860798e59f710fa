module Main (main) where

import Control.Concurrent
import Control.Exception (SomeException, evaluate, throwIO, try)
import Control.Monad
import Foreign (mallocForeignPtrArray)
import Foreign.C.Types (CLong (..))
import System.Mem (performMajorGC)

import Check
import Ndpool
import qualified Ndpool.Expr as Expr
import qualified Ndpool.Math as Math
import qualified Idioms
import qualified Raw
import qualified Safe

foreign import ccall unsafe "peak_kibibytes" peakKibibytes :: IO CLong

-- Eight green threads on two OS threads. Each must see its own error, and a buffer that only a tensor holds.
churn :: Int -> IO ()
churn rounds = do
  outcomes <- forM [1 .. 8] $ \thread -> do
    outcome <- newEmptyMVar
    _ <- forkIO (try (forM_ [1 .. rounds] (step thread)) >>= putMVar outcome)
    pure outcome
  forM_ outcomes (takeMVar >=> either (throwIO :: SomeException -> IO ()) pure)
  replicateM_ 3 performMajorGC
  where
    step thread turn = do
      x <- mallocForeignPtrArray 64 >>= fromForeignPtr [64] :: IO (Tensor Float)
      fill x (fromIntegral thread)
      doubled <- evaluate (Expr.mulScalar (Expr.fromTensor x) 2)
      when (turn `mod` 500 == 0) performMajorGC
      yield
      (Expr.toTensor doubled >>= (`readElement` [63])) `gives` fromIntegral (2 * thread)
      when (turn `mod` 8 == 0) $ refused (show (7000 + thread)) $ do
        other <- zeros [64] :: IO (Tensor Float)
        zeros [7000 + thread] >>= Math.add other

-- 2 GiB of results, made with too little Haskell allocation to start a collection.
largeResultsAreCollected :: IO ()
largeResultsAreCollected = do
  x <- zeros [1024, 1024] :: IO (Tensor Double)
  replicateM_ 256 (Math.addScalar x 1)
  peak <- peakKibibytes
  check ("the peak was " ++ show peak ++ " KiB") (peak < 300 * 1024)

main :: IO ()
main = do
  Raw.run
  Safe.run
  Idioms.run
  churn 2500
  before <- peakKibibytes
  churn 12500
  growth <- subtract before <$> peakKibibytes
  check ("memory grew by " ++ show growth ++ " KiB") (growth < 8192)
  largeResultsAreCollected
  putStrLn "Haskell: passed"
