-- | The TH modules: every function through one of them, and the element type of each.
module Raw (run) where

import Control.Monad (forM, forM_)
import Foreign hiding (new)
import Foreign.C

import Check
import qualified Ndpool.TH.Byte as Byte
import qualified Ndpool.TH.Char as Char
import qualified Ndpool.TH.Double as Double
import Ndpool.TH.Float
import qualified Ndpool.TH.Int as Int
import qualified Ndpool.TH.Long as Long
import qualified Ndpool.TH.Short as Short

type Geometry = (CPtrdiff, [(CLLong, CLLong)])

-- The offset, and the size and stride of each axis.
geometry :: Ptr CState -> Ptr CTensor -> IO Geometry
geometry s t = do
  axes <- c_nDimension s t
  (,) <$> c_storageOffset s t <*> forM [0 .. axes - 1] (\axis -> (,) <$> c_size s t axis <*> c_stride s t axis)

makes :: Ptr CState -> IO (Ptr CTensor) -> Geometry -> IO ()
makes s new wanted = new >>= \t -> (geometry s t `gives` wanted) >> c_free s t

constructors :: Ptr CState -> Ptr CStorage -> IO ()
constructors s storage = withLongStorage [2, 3] $ \sizes -> withLongStorage [1, 2] $ \steps -> do
  makes s (c_new s) (0, [])
  makes s (c_newWithSize s sizes steps) (0, [(2, 1), (3, 2)])
  makes s (c_newWithSize1d s 2) (0, [(2, 1)])
  makes s (c_newWithSize2d s 2 3) (0, [(2, 3), (3, 1)])
  makes s (c_newWithSize3d s 2 3 4) (0, [(2, 12), (3, 4), (4, 1)])
  makes s (c_newWithSize4d s 2 3 4 5) (0, [(2, 60), (3, 20), (4, 5), (5, 1)])
  makes s (c_newWithStorage s storage 1 sizes nullPtr) (1, [(2, 3), (3, 1)])
  makes s (c_newWithStorage1d s storage 1 2 3) (1, [(2, 3)])
  makes s (c_newWithStorage2d s storage 1 2 3 4 5) (1, [(2, 3), (4, 5)])
  makes s (c_newWithStorage3d s storage 1 2 3 4 5 6 7) (1, [(2, 3), (4, 5), (6, 7)])
  makes s (c_newWithStorage4d s storage 1 2 3 4 5 6 7 8 9) (1, [(2, 3), (4, 5), (6, 7), (8, 9)])

-- Each changes a new, empty tensor.
changes :: Ptr CState -> Ptr CStorage -> Ptr CTensor -> IO ()
changes s storage x = withLongStorage [2, 2, 3] $ \sizes -> withArray [2, 3] $ \two -> withArray [1, 2] $ \steps ->
  forM_
    [ (\t -> c_resize s t sizes nullPtr, (0, [(2, 6), (2, 3), (3, 1)]))
    , (\t -> c_resizeAs s t x, (0, [(2, 3), (3, 1)]))
    , (\t -> c_resizeNd s t 2 two steps, (0, [(2, 1), (3, 2)]))
    , (\t -> c_resize1d s t 2, (0, [(2, 1)]))
    , (\t -> c_resize2d s t 2 3, (0, [(2, 3), (3, 1)]))
    , (\t -> c_resize3d s t 2 1 3 >> c_squeeze s t nullPtr, (0, [(2, 3), (3, 1)]))
    , (\t -> c_resize4d s t 1 2 3 4 >> c_squeeze1d s t t 0, (0, [(2, 12), (3, 4), (4, 1)]))
    , (\t -> c_resize5d s t 2 2 2 2 3, (0, [(2, 24), (2, 12), (2, 6), (2, 3), (3, 1)]))
    , (\t -> c_setStorage s t storage 1 sizes nullPtr, (1, [(2, 6), (2, 3), (3, 1)]))
    , (\t -> c_setStorageNd s t storage 1 2 two steps, (1, [(2, 1), (3, 2)]))
    , (\t -> c_setStorage1d s t storage 1 2 3, (1, [(2, 3)]))
    , (\t -> c_setStorage2d s t storage 1 2 3 4 5, (1, [(2, 3), (4, 5)]))
    , (\t -> c_setStorage3d s t storage 1 2 3 4 5 6 7, (1, [(2, 3), (4, 5), (6, 7)]))
    , (\t -> c_setStorage4d s t storage 1 2 3 4 5 6 7 8 9, (1, [(2, 3), (4, 5), (6, 7), (8, 9)]))
    , (\t -> c_set s t x >> (c_isSetTo s t x `gives` 1), (0, [(2, 3), (3, 1)]))
    , (\t -> c_narrow s t x 1 1 2, (1, [(2, 3), (2, 1)]))
    , (\t -> c_select s t x 0 1, (3, [(3, 1)]))
    , (\t -> c_transpose s t x 0 1, (0, [(3, 1), (2, 3)]))
    , (\t -> c_unfold s t x 1 2 1, (0, [(2, 3), (2, 1), (2, 1)]))
    , (\t -> c_unsqueeze1d s t x 2, (0, [(2, 3), (3, 1), (1, 1)]))
    , (\t -> c_expand s t x sizes, (0, [(2, 0), (2, 3), (3, 1)]))
    , (\t -> with t $ \to -> with x $ \from -> c_expandNd s to from 1, (0, [(2, 3), (3, 1)]))
    ]
    $ \(change, wanted) -> makes s (c_new s >>= \t -> t <$ change t) wanted

views :: Ptr CState -> Ptr CTensor -> IO ()
views s x = do
  makes s (c_newWithTensor s x) (0, [(2, 3), (3, 1)])
  makes s (c_newClone s x) (0, [(2, 3), (3, 1)])
  makes s (c_newNarrow s x 1 1 2) (1, [(2, 3), (2, 1)])
  makes s (c_newSelect s x 1 2) (2, [(2, 3)])
  makes s (c_newUnfold s x 0 2 1) (0, [(1, 3), (3, 1), (2, 3)])
  makes s (withLongStorage [-1] (c_newView s x)) (0, [(6, 1)])
  makes s (withLongStorage [4, 2, 3] (c_newExpand s x)) (0, [(4, 0), (2, 3), (3, 1)])

  turned <- c_newTranspose s x 0 1
  sequence [c_isContiguous s turned, c_isSameSizeAs s x turned, withLongStorage [3, 2] (c_isSize s turned)]
    `gives` [0, 0, 1]
  forM_ [(c_newSizeOf, [3, 2]), (c_newStrideOf, [1, 3])] $ \(new, wanted) -> do
    list <- new s turned
    (c_storageData s list >>= peekArray 2) `gives` wanted
    c_storageFree s list
  packed <- c_newContiguous s turned
  c_set2d s packed 2 0 7
  c_freeCopyTo s packed turned
  (c_data s x >>= peekArray 6) `gives` [0, 0, 7, 0, 0, 0]
  c_free s turned

  text <- c_sizeDesc s x
  peekCString (castPtr text) `gives` "[2 x 3]"
  free text
  c_clearFlag s x 1 >> c_free s x >> c_setFlag s x 1
  c_retain s x >> c_free s x
  c_nElement s x `gives` 6

elements :: Ptr CState -> IO ()
elements s = do
  t <- c_newWithSize4d s 2 3 4 5
  c_set4d s t 1 2 3 4 0.5
  c_get4d s t 1 2 3 4 `gives` 0.5
  c_resize3d s t 2 3 20
  c_get3d s t 1 2 19 `gives` 0.5
  c_set3d s t 0 1 2 1.5
  c_resize2d s t 6 20
  c_get2d s t 1 2 `gives` 1.5
  refused "tensor_get1d" (checked s (c_get1d s t 0))
  refused "tensor_set1d" (checked s (c_set1d s t 0 1))
  refused "20" (checked s (c_get2d s t 0 20))
  c_narrow s t t 0 5 3
  fmap (takeWhile (/= ':') . errorMessage) <$> lastError s `gives` Just "tensor_narrow"
  checked s (c_free s t)

  let roundTrip new set get first release value = do
        vector <- new s 2
        () <- set s vector 1 value
        get s vector 1 `gives` value
        (first s vector >>= peekArray 2) `gives` [0, value]
        release s vector :: IO ()
  roundTrip Double.c_newWithSize1d Double.c_set1d Double.c_get1d Double.c_data Double.c_free 0.1
  roundTrip Long.c_newWithSize1d Long.c_set1d Long.c_get1d Long.c_data Long.c_free maxBound
  roundTrip Int.c_newWithSize1d Int.c_set1d Int.c_get1d Int.c_data Int.c_free minBound
  roundTrip Short.c_newWithSize1d Short.c_set1d Short.c_get1d Short.c_data Short.c_free minBound
  roundTrip Char.c_newWithSize1d Char.c_set1d Char.c_get1d Char.c_data Char.c_free (-128)
  roundTrip Byte.c_newWithSize1d Byte.c_set1d Byte.c_get1d Byte.c_data Byte.c_free 255

run :: IO ()
run = withState $ \s -> checked s $ do
  storage <- c_storageNewWithSize s 6
  x <- c_newWithStorage2d s storage 0 2 3 3 1
  c_storage s x `gives` storage
  c_storageSize s storage `gives` 6
  checked s (views s x >> constructors s storage >> changes s storage x)
  elements s
  c_free s x
  c_storageFree s storage
