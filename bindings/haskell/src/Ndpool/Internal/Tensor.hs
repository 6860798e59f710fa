{-# LANGUAGE CApiFFI, RoleAnnotations, ScopedTypeVariables #-}

-- | Tensors that the collector frees. Their sizes never change until they are freed, so threads may share them.
module Ndpool.Internal.Tensor
  ( Tensor, withTensor, own, derive, count, computed, account, accounted, setForcedCollections
  , currentShape, contiguous, withElements, format, shape, strides, zeros, fromList, toList
  , fromForeignPtr, toForeignPtr, readElement, writeElement, fill, copy, clone, narrow, select, transpose, view
  ) where

import Control.Exception (mask_, onException)
import Control.Monad (forM, void, when)
import Data.IORef (IORef, atomicModifyIORef', atomicWriteIORef, newIORef, readIORef)
import Foreign hiding (void)
import Foreign.C
import qualified Foreign.Concurrent as Concurrent
import System.IO.Unsafe (unsafePerformIO)
import System.Mem (performMajorGC, performMinorGC)

import Ndpool.Internal.Call
import Ndpool.Internal.Exit
import Ndpool.Internal.Indexing
import Ndpool.Internal.Types
import Ndpool.TH (C'THLongStorage, withLongStorage)

-- | A mutable view of elements @a@. 'show' and '==' read the values that it has when their result is needed.
newtype Tensor a = Tensor (ForeignPtr (C'Tensor a))

type role Tensor nominal

foreign import ccall "&tensor_release" releaseTensor :: FinalizerPtr (C'Tensor a)
foreign import ccall "&hs_free_stable_ptr" releaseOwner :: FinalizerPtr ()

foreign import capi unsafe "ndpool.h" tensor_retain :: Ptr CState -> Handle a -> IO Status
foreign import capi unsafe "ndpool.h" tensor_release :: Handle a -> IO ()
foreign import capi unsafe "ndpool.h" tensor_new :: Ptr CState -> Int32 -> IO (Handle a)
foreign import capi safe "ndpool.h" tensor_new_with_size_nd
  :: Ptr CState -> Int32 -> CInt -> Ptr Int64 -> Ptr Int64 -> IO (Handle a)
foreign import capi unsafe "ndpool.h" tensor_new_with_data
  :: Ptr CState -> Int32 -> Ptr a -> CInt -> Ptr Int64 -> Ptr Int64 -> FinalizerPtr () -> Ptr () -> IO (Handle a)
foreign import capi unsafe "ndpool.h" tensor_n_dimension :: Ptr CState -> Handle a -> IO CInt
foreign import capi unsafe "ndpool.h" tensor_n_element :: Ptr CState -> Handle a -> IO Int64
foreign import capi unsafe "ndpool.h" tensor_size :: Ptr CState -> Handle a -> CInt -> IO Int64
foreign import capi unsafe "ndpool.h" tensor_stride :: Ptr CState -> Handle a -> CInt -> IO Int64
foreign import capi unsafe "ndpool.h" tensor_data :: Ptr CState -> Handle a -> IO (Ptr a)
foreign import capi safe "exit_gate.h gated_tensor_fill" tensor_fill :: Ptr CState -> Handle a -> Double -> IO Status
foreign import capi safe "exit_gate.h gated_tensor_copy" tensor_copy :: Ptr CState -> Handle a -> Handle b -> IO Status
foreign import capi safe "exit_gate.h gated_tensor_new_clone" tensor_new_clone
  :: Ptr CState -> Handle a -> IO (Handle a)
foreign import capi unsafe "ndpool.h" tensor_is_contiguous :: Ptr CState -> Handle a -> IO CInt
foreign import capi unsafe "ndpool.h" tensor_new_narrow
  :: Ptr CState -> Handle a -> CInt -> Int64 -> Int64 -> IO (Handle a)
foreign import capi unsafe "ndpool.h" tensor_new_select :: Ptr CState -> Handle a -> CInt -> Int64 -> IO (Handle a)
foreign import capi unsafe "ndpool.h" tensor_new_transpose :: Ptr CState -> Handle a -> CInt -> CInt -> IO (Handle a)
foreign import capi unsafe "ndpool.h" tensor_new_view :: Ptr CState -> Handle a -> Ptr C'THLongStorage -> IO (Handle a)
foreign import capi unsafe "ndpool.h" tensor_new_with_tensor :: Ptr CState -> Handle a -> IO (Handle a)
foreign import capi unsafe "ndpool.h" tensor_format :: Ptr CState -> Handle a -> CString -> CSize -> IO Int64

instance Show (Tensor a) where
  show = unsafePerformIO . format

instance (Element a, Eq a) => Eq (Tensor a) where
  x == y = shape x == shape y && unsafePerformIO (withElements x $ \n xs -> withElements y $ \_ ys -> same xs ys n)
    where
      same _ _ 0 = pure True
      same xs ys n = do
        isEqual <- (==) <$> peek xs <*> peek ys
        if isEqual then same (advancePtr xs 1) (advancePtr ys 1) (n - 1 :: Int) else pure False

-- | Lends the handle, for a call to the C library that does not change its sizes, strides or storage.
withTensor :: Tensor a -> (Ptr (C'Tensor a) -> IO b) -> IO b
withTensor (Tensor handle) = retaining (tensor_retain nullPtr) tensor_release handle

-- Owns the result of a constructor.
own :: (Ptr CState -> IO (Handle a)) -> IO (Tensor a)
own constructor = mask_ (call constructor >>= fmap Tensor . newForeignPtr releaseTensor)

allocatedBytes :: IORef Int
allocatedBytes = unsafePerformIO (newIORef 0)
{-# NOINLINE allocatedBytes #-}

isCollecting :: IORef Bool
isCollecting = unsafePerformIO (newIORef True)
{-# NOINLINE isCollecting #-}

-- | Whether new tensors bring about collections, as they do at first: a minor one after each 32 MiB, and a major one
-- after each 512 MiB. A program with a large heap is faster without, if it frees or reuses its large tensors.
setForcedCollections :: Bool -> IO ()
setForcedCollections = atomicWriteIORef isCollecting

-- | The collector cannot see the library's memory, and could let gigabytes of dead tensors wait. So new elements are
-- counted, and collections are asked for: the cheap kind often, and the full kind seldom. Small tensors are left to
-- the collections that their own handles bring about.
account :: forall proxy a. Storable a => proxy a -> Int -> IO ()
account _ elements = when (bytes > 4096) $ do
  before <- atomicModifyIORef' allocatedBytes (\total -> (total + bytes, total))
  let crosses mebibytes = before `div` (mebibytes * 1048576) /= (before + bytes) `div` (mebibytes * 1048576)
  collects <- readIORef isCollecting
  when collects $ if crosses 512 then performMajorGC else when (crosses 32) performMinorGC
  where
    bytes = elements * sizeOf (undefined :: a)

count :: Tensor a -> IO Int
count (Tensor handle) = fromIntegral <$> withForeignPtr handle (tensor_n_element nullPtr)

accounted :: Storable a => Tensor a -> IO (Tensor a)
accounted tensor = tensor <$ (count tensor >>= account tensor)
{-# INLINE accounted #-}

-- | A new tensor, which a call sizes and fills as its output.
computed :: forall a. Element a => (Ptr CState -> Ptr (C'Tensor a) -> IO Status) -> IO (Tensor a)
computed write = do
  tensor <- mask_ (tensor_new nullPtr (dtype ([] :: [a])) >>= fmap Tensor . newForeignPtr releaseTensor)
  void (call (withTensor tensor . write))
  accounted tensor
{-# INLINE computed #-}

perAxis :: (Ptr CState -> Handle a -> CInt -> IO Int64) -> Tensor a -> IO [Int]
perAxis query tensor = withTensor tensor $ \handle -> do
  axes <- tensor_n_dimension nullPtr handle
  forM [0 .. axes - 1] (fmap fromIntegral . query nullPtr handle)

currentShape :: Tensor a -> IO [Int]
currentShape = perAxis tensor_size

-- | The size of each axis.
shape :: Tensor a -> [Int]
shape = unsafePerformIO . currentShape

-- | The step of each axis, in elements.
strides :: Tensor a -> [Int]
strides = unsafePerformIO . perAxis tensor_stride

-- In C a negative size ends the list.
withSizes :: String -> [Int] -> (CInt -> Ptr Int64 -> IO b) -> IO b
withSizes function sizes action = do
  when (any (< 0) sizes) $ refuseShape (function ++ ": the sizes " ++ show sizes ++ " must not be negative")
  withArrayLen (map fromIntegral sizes) (action . fromIntegral)

-- | A new tensor of zeros.
zeros :: forall a. Element a => [Int] -> IO (Tensor a)
zeros sizes = withSizes "zeros" sizes $ \axes list ->
  own (\state -> tensor_new_with_size_nd state (dtype ([] :: [a])) axes list nullPtr) >>= accounted

-- | A new tensor of the given sizes, from its values in row-major order.
fromList :: Element a => [Int] -> [a] -> IO (Tensor a)
fromList sizes values = do
  tensor <- zeros sizes
  needed <- count tensor
  let given = length (take (needed + 1) values)
  when (given /= needed) . refuseShape $
    concat ["fromList: too ", if given < needed then "few" else "many", " values for the sizes ", show sizes]
  tensor <$ withTensor tensor (\handle -> tensor_data nullPtr handle >>= (`pokeArray` values))

-- | The values in row-major order.
toList :: Element a => Tensor a -> IO [a]
toList tensor = withElements tensor peekArray

-- | The tensor itself if its elements lie in row-major order, else a copy.
contiguous :: Element a => Tensor a -> IO (Tensor a)
contiguous tensor = do
  isContiguous <- withTensor tensor (tensor_is_contiguous nullPtr)
  if isContiguous == 1 then pure tensor else clone tensor

-- | Lends the count and the elements of 'contiguous'.
withElements :: Element a => Tensor a -> (Int -> Ptr a -> IO b) -> IO b
withElements tensor action = do
  source <- contiguous tensor
  elements <- count source
  withTensor source $ \handle -> call (`tensor_data` handle) >>= action elements

-- | The present values in aligned rows, then the type and the sizes. A large tensor shows only the ends of its axes.
format :: Tensor a -> IO String
format tensor = withTensor tensor $ \handle -> do
  capacity <- (+ 1) . fromIntegral <$> call (\state -> tensor_format state handle nullPtr 0)
  allocaBytes capacity $ \buffer ->
    call (\state -> tensor_format state handle buffer (fromIntegral capacity)) >> peekCAString buffer

-- | A contiguous tensor on a buffer, with no copy. The buffer must hold that many elements, and lives as long as any
-- view or expression of the tensor.
fromForeignPtr :: Element a => [Int] -> ForeignPtr a -> IO (Tensor a)
fromForeignPtr sizes buffer = withSizes "fromForeignPtr" sizes $ \axes list -> mask_ $ do
  awaitCallsAtExit
  owner <- newStablePtr buffer
  let lend state = withForeignPtr buffer $ \first ->
        tensor_new_with_data state (dtype buffer) first axes list nullPtr releaseOwner (castStablePtrToPtr owner)
  own lend `onException` freeStablePtr owner

-- | The tensor's own memory from its first element on, laid out by 'strides'. It keeps the memory alive.
toForeignPtr :: Tensor a -> IO (ForeignPtr a)
toForeignPtr tensor = withTensor tensor $ \handle -> mask_ $ do
  first <- call (`tensor_data` handle)
  -- A finalizer in Haskell does not run at exit, when another thread may still be using the memory.
  call (`tensor_new_with_tensor` handle) >>= Concurrent.newForeignPtr first . tensor_release

refuseIndex :: String -> Tensor a -> [Int] -> IO ()
refuseIndex function tensor index =
  refuseShape (function ++ ": the index " ++ show index ++ " needs an entry for each axis of " ++ show (shape tensor))

-- | The element at an index, which has an entry for each axis.
readElement :: Element a => Tensor a -> [Int] -> IO a
readElement tensor index = withTensor tensor $ \handle -> call $ \state ->
  getElement state handle (map fromIntegral index) (refuseIndex "readElement" tensor index)

-- | Sets the element at an index.
writeElement :: Element a => Tensor a -> [Int] -> a -> IO ()
writeElement tensor index value = withTensor tensor $ \handle -> call $ \state ->
  setElement state handle (map fromIntegral index) value (refuseIndex "writeElement" tensor index)

-- | Sets every element, converting the number. 'Ndpool.Tensor.fillWith' takes the element's own type.
fill :: Tensor a -> Double -> IO ()
fill tensor value = withTensor tensor $ \handle -> void . call $ \state -> tensor_fill state handle value

-- | @copy destination source@, in row-major order, converting the type. The counts must be equal.
copy :: Tensor a -> Tensor b -> IO ()
copy destination source =
  withTensor destination $ \to -> withTensor source $ \from -> void . call $ \state -> tensor_copy state to from

derive :: Tensor a -> (Ptr CState -> Handle a -> IO (Handle a)) -> IO (Tensor a)
derive tensor constructor = withTensor tensor $ \handle -> own (`constructor` handle)

-- | A contiguous copy.
clone :: Element a => Tensor a -> IO (Tensor a)
clone tensor = derive tensor tensor_new_clone >>= accounted

-- | @narrow axis first size@ is a view of @size@ slices.
narrow :: Int -> Int -> Int -> Tensor a -> IO (Tensor a)
narrow axis first size tensor = do
  along <- cInt "narrow" axis
  derive tensor $ \state handle -> tensor_new_narrow state handle along (fromIntegral first) (fromIntegral size)

-- | @select axis index@ is a view of one slice, without that axis.
select :: Int -> Int -> Tensor a -> IO (Tensor a)
select axis index tensor = do
  along <- cInt "select" axis
  derive tensor $ \state handle -> tensor_new_select state handle along (fromIntegral index)

-- | A view with two axes exchanged.
transpose :: Int -> Int -> Tensor a -> IO (Tensor a)
transpose axis1 axis2 tensor = do
  one <- cInt "transpose" axis1
  other <- cInt "transpose" axis2
  derive tensor $ \state handle -> tensor_new_transpose state handle one other

-- | A view of the same elements under other sizes. One of them may be -1.
view :: [Int] -> Tensor a -> IO (Tensor a)
view sizes tensor =
  withLongStorage (map fromIntegral sizes) $ \list -> derive tensor $ \state handle -> tensor_new_view state handle list
