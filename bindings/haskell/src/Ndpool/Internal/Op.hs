-- | A call that lacks only its output. Each function is written once as an 'Op', and then offered in three forms: with a
-- new tensor, into a given one, and pure.
module Ndpool.Internal.Op (Op (..), new, into, newWithIndices, intoWithIndices, alike, broadcast) where

import Control.Monad (void, when)
import Foreign (Int64, Ptr)

import Ndpool.Internal.Call
import Ndpool.Internal.Tensor
import Ndpool.Internal.Types

-- | The sizes of the result, which may be anything if the library refuses the call; and the call.
data Op a = Op (IO [Int]) (Ptr CState -> Handle a -> IO Status)

new :: Element a => Op a -> IO (Tensor a)
new (Op _ write) = computed write

-- | The library would resize a wrong output, which others may share, so that is refused in the name of a function.
into :: Element a => String -> Tensor a -> Op a -> IO ()
into function output op@(Op sizes write) = do
  expected <- sizes
  current <- currentShape output
  if expected == current
    then void (call (withTensor output . write))
    else do
      -- If another argument is at fault, this throws the library's own message.
      result <- new op
      requireShape (function ++ ": the output") output (shape result)
      copy output result

newWithIndices :: Element a => (Tensor Int64 -> Op a) -> IO (Tensor a, Tensor Int64)
newWithIndices op = do
  indices <- zeros []
  (,) <$> new (op indices) <*> accounted indices

-- | As 'into', for values and indices of the same sizes.
intoWithIndices :: Element a => String -> (Tensor a, Tensor Int64) -> (Tensor Int64 -> Op a) -> IO ()
intoWithIndices function (output, indices) op = do
  let Op sizes write = op indices
  current <- sequence [sizes, currentShape output, currentShape indices]
  if and (zipWith (==) current (drop 1 current))
    then void (call (withTensor output . write))
    else do
      (values, places) <- newWithIndices op
      requireShape (function ++ ": the output") output (shape values)
      requireShape (function ++ ": the tensor of indices") indices (shape values)
      copy output values >> copy indices places

requireShape :: String -> Tensor a -> [Int] -> IO ()
requireShape name tensor needed = do
  current <- currentShape tensor
  when (current /= needed) $ refuseShape (concat [name, " is ", show current, ", needs ", show needed])

-- | A call of one input, whose sizes the result has.
alike :: Tensor a -> (Ptr CState -> Handle b -> Handle a -> IO Status) -> Op b
alike x run = Op (currentShape x) (\state out -> withTensor x (run state out))
{-# INLINE alike #-}

broadcast :: [IO [Int]] -> IO [Int]
broadcast = fmap (reverse . foldr (merge . reverse) []) . sequence
  where
    merge (a : as) (b : bs) = (if a == 1 then b else a) : merge as bs
    merge as bs = as ++ bs
