-- | Instances, files, statuses, freeing, and the pure and writing forms of the functions.
module Idioms (run) where

import Control.Exception (evaluate, try)
import Control.Monad (forM_, replicateM_)
import Foreign
import GHC.Stats (getRTSStats, major_gcs)
import System.Environment (getExecutablePath)

import Check
import Ndpool
import qualified Ndpool.Expr as Expr
import qualified Ndpool.Filter as F
import qualified Ndpool.Into as Into
import qualified Ndpool.Math as Math
import qualified Ndpool.Pure as P
import qualified Ndpool.Reduce as R
import Ndpool.Status
import Ndpool.Tensor

counting :: [Int] -> IO (Tensor Float)
counting sizes = fromList sizes (map fromIntegral [1 .. product sizes])

tensors :: IO ()
tensors = do
  x <- counting [2, 2]
  pure (show x) `gives` "[[1, 2],\n [3, 4]]\nfloat32 [2 x 2]"
  generate [2, 2] (fromIntegral . (+ 1) . sum . zipWith (*) [2, 1]) `gives` x
  turned <- transpose 0 1 x
  flat <- reshape [-1] x
  check "==" (turned /= x && flat /= x)
  (reshape [4] turned >>= toList) `gives` [1, 3, 2, 4]
  let odd53 = 2 ^ (53 :: Int) + 1 :: Int64
  wide <- zeros [2, 2]
  select 1 0 wide >>= (`fillWith` odd53)
  toList wide `gives` [odd53, 0, odd53, 0]
  (Expr.toTensor 9007199254740993 >>= toList) `gives` [odd53]

files :: IO ()
files = do
  path <- (++ ".npy") <$> getExecutablePath
  x <- counting [2, 3]
  saveNpy path x
  loadNpy path `gives` x
  refused "the type is int8, but" (loadNpy path :: IO (Tensor Int8))
  either (Just . status) (const Nothing) <$> try (saveNpy (path ++ "/inside") x) `gives` Just FileFault

memory :: IO ()
memory = do
  x <- counting [2, 2]
  row <- select 0 1 x
  release x
  toList x `gives` []
  refused "tensor_get" (readElement x [])
  buffer <- toForeignPtr row
  release row
  withForeignPtr buffer (peekArray 2) `gives` [3, 4]
  let collectionsFor1GiB = do
        before <- major_gcs <$> getRTSStats
        replicateM_ 8 ((zeros [128, 1024, 1024] :: IO (Tensor Word8)) >>= release)
        subtract before . major_gcs <$> getRTSStats
  setForcedCollections False >> collectionsFor1GiB `gives` 0
  setForcedCollections True >> collectionsFor1GiB `gives` 2

-- Each kind of result size, in the three forms.
forms :: IO ()
forms = do
  x <- counting [4, 3]
  column <- counting [4, 1]
  a <- P.freeze x
  let two = window [2]
      rows = R.over [-1]
      three = F.sliding [3]
  grad <- avgPool two x
  forM_
    [ (Math.add column x, \out -> Into.add out column x, P.unsafeFreeze column + a)
    , (Math.powScalar x 2, \out -> Into.powScalar out x 2, P.sqr a)
    , (maxPool two x, \out -> Into.maxPool out two x, P.maxPool two a)
    , (avgPoolBackward two x grad, \out -> Into.avgPoolBackward out two x grad, P.avgPoolBackward two a (P.avgPool two a))
    , (R.sum rows x, \out -> Into.sum out rows x, P.sum rows a)
    , (F.median three x, \out -> Into.medianFilter out three x, P.medianFilter three a)
    , (F.pad [(1, 0), (0, 2)] F.Wrap x, \out -> Into.pad out [(1, 0), (0, 2)] F.Wrap x, P.pad [(1, 0), (0, 2)] F.Wrap a)
    ]
    $ \(fresh, write, pure') -> do
      wanted <- fresh
      P.thaw pure' `gives` wanted
      out <- zeros (shape wanted)
      write out
      pure out `gives` wanted
      wrong <- zeros [5]
      refused ("the output is [5], needs " ++ show (shape wanted)) (write wrong)
      toList wrong `gives` replicate 5 0
  places <- zeros [4, 1]
  Into.topk (column, places) 1 1 x
  (,) <$> toList column <*> toList places `gives` ([3, 6, 9, 12], [2, 2, 2, 2])
  refused "indices is [4,1], needs [2,3]" (Into.maxPoolWithIndices (grad, places) two x)
  refused "tensor_add" (Into.add x x grad)
  Into.neg x x
  pure (a P.! [3, 2], P.toList (P.convert (P.select 0 0 (2 * sqrt (a * a) + 0.5)))) `gives` (12, [2, 4, 6 :: Int8])
  refused "tensor_new_view" (evaluate (P.reshape [5] a))

run :: IO ()
run = tensors >> files >> memory >> forms
