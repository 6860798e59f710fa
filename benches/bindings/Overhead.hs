{-# OPTIONS_GHC -fno-full-laziness #-}

-- | The calls of overhead.cpp, collection and finalizers included.
module Main (main) where

import Control.Exception (evaluate)
import Control.Monad (foldM, replicateM_)
import Data.IORef (newIORef, readIORef)
import System.CPUTime (getCPUTime)
import Text.Printf (printf)

import Ndpool
import qualified Ndpool.Expr as Expr
import qualified Ndpool.Math as Math
import Ndpool.TH.Float (c_get4d, c_newWithSize4d, withState)

report :: String -> IO a -> IO ()
report name action = do
  let calls = 5000
      run best _ = do
        start <- getCPUTime
        replicateM_ calls action
        end <- getCPUTime
        evaluate (min best (fromInteger (end - start) / 1000 :: Double))
  best <- foldM run (1 / 0) [1 .. 100 :: Int]
  printf "Haskell\t%s\t%f\n" name (best / fromIntegral calls)

main :: IO ()
main = withState $ \state -> do
  raw <- c_newWithSize4d state 1 2 2 1
  image <- zeros [1, 2, 2, 1] :: IO (Tensor Float)
  leaf <- newIORef (Expr.fromTensor image)
  report "one element" (c_get4d state raw 0 1 1 0)
  report "pooling, new result" (maxPool (window [2, 2]) image)
  report "exp, new result" (Math.exp image)
  report "expression node" (readIORef leaf >>= evaluate . Expr.exp)
