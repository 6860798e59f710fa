-- | Tensors that nobody writes.
module Ndpool.Internal.Array
  ( Array (..), frozen, frozenPair, freeze, thaw, unsafeFreeze, unsafeThaw, fromList, generate, toList, (!), shape, convert
  , fused, fused2, reshape, narrow, select, transpose
  ) where

import Data.Bifunctor (bimap)
import Numeric (Floating (..))
import System.IO.Unsafe (unsafePerformIO)

import Ndpool.Expr (Expr, fromTensor, toTensor)
import Ndpool.Internal.Tensor (Tensor)
import qualified Ndpool.Internal.Tensor as Tensor
import Ndpool.Internal.Types
import qualified Ndpool.Tensor as Tensor (generate, reshape)

-- | An immutable tensor of elements @a@. Arithmetic broadcasts, and a literal has the sizes @[1]@.
newtype Array a = Array (Tensor a)

instance Show (Array a) where
  show (Array x) = show x

instance (Element a, Eq a) => Eq (Array a) where
  Array x == Array y = x == y

-- | The result of an action that only reads arrays.
frozen :: IO (Tensor a) -> Array a
frozen = Array . unsafePerformIO

frozenPair :: IO (Tensor a, Tensor b) -> (Array a, Array b)
frozenPair = bimap Array Array . unsafePerformIO

-- | A copy of the present values.
freeze :: Element a => Tensor a -> IO (Array a)
freeze = fmap Array . Tensor.clone

-- | A mutable copy.
thaw :: Element a => Array a -> IO (Tensor a)
thaw (Array x) = Tensor.clone x

-- | With no copy. Nobody may write or free the tensor afterwards.
unsafeFreeze :: Tensor a -> Array a
unsafeFreeze = Array

-- | With no copy, for a function that only reads, such as 'Ndpool.Tensor.saveNpy'.
unsafeThaw :: Array a -> Tensor a
unsafeThaw (Array x) = x

-- | From its sizes, and its values in row-major order.
fromList :: Element a => [Int] -> [a] -> Array a
fromList sizes = frozen . Tensor.fromList sizes

-- | From its sizes, and a function of each index.
generate :: Element a => [Int] -> ([Int] -> a) -> Array a
generate sizes = frozen . Tensor.generate sizes

-- | The values in row-major order.
toList :: Element a => Array a -> [a]
toList (Array x) = unsafePerformIO (Tensor.toList x)

-- | The element at an index, which has an entry for each axis.
(!) :: Element a => Array a -> [Int] -> a
Array x ! index = unsafePerformIO (Tensor.readElement x index)

infixl 9 !

-- | The size of each axis.
shape :: Array a -> [Int]
shape (Array x) = Tensor.shape x

-- | To another element type. To an integer a value truncates and saturates.
convert :: Element b => Array a -> Array b
convert (Array x) = frozen (Tensor.zeros (Tensor.shape x) >>= \out -> out <$ Tensor.copy out x)

-- | Runs a whole expression in one pass over memory, as in @fused (\\x -> tanh (2 * x + 1))@.
fused :: Element b => (Expr a -> Expr b) -> Array a -> Array b
fused function (Array x) = frozen (toTensor (function (fromTensor x)))

-- | As 'fused', for two arrays.
fused2 :: Element c => (Expr a -> Expr b -> Expr c) -> Array a -> Array b -> Array c
fused2 function (Array x) = fused (function (fromTensor x))

-- | As 'Ndpool.Tensor.reshape'.
reshape :: Element a => [Int] -> Array a -> Array a
reshape sizes (Array x) = frozen (Tensor.reshape sizes x)

-- | As 'Ndpool.narrow'.
narrow :: Int -> Int -> Int -> Array a -> Array a
narrow axis first size (Array x) = frozen (Tensor.narrow axis first size x)

-- | As 'Ndpool.select'.
select :: Int -> Int -> Array a -> Array a
select axis index (Array x) = frozen (Tensor.select axis index x)

-- | As 'Ndpool.transpose'.
transpose :: Int -> Int -> Array a -> Array a
transpose axis1 axis2 (Array x) = frozen (Tensor.transpose axis1 axis2 x)

instance Element a => Num (Array a) where
  (+) = fused2 (+)
  (-) = fused2 (-)
  (*) = fused2 (*)
  negate = fused negate
  abs = fused abs
  signum = fused signum
  fromInteger = frozen . toTensor . fromInteger

instance Element a => Fractional (Array a) where
  (/) = fused2 (/)
  recip = fused recip
  fromRational = frozen . toTensor . fromRational

instance Element a => Floating (Array a) where
  pi = frozen (toTensor pi)
  (**) = fused2 (**)
  sqrt = fused sqrt
  exp = fused exp
  log = fused log
  sin = fused sin
  cos = fused cos
  tan = fused tan
  asin = fused asin
  acos = fused acos
  atan = fused atan
  sinh = fused sinh
  cosh = fused cosh
  tanh = fused tanh
  asinh = fused asinh
  acosh = fused acosh
  atanh = fused atanh
  log1p = fused log1p
  expm1 = fused expm1
  log1pexp = fused log1pexp
  log1mexp = fused log1mexp
