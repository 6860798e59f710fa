module Check (check, gives, refused) where

import Control.Exception (try)
import Control.Monad (unless)
import Data.List (isInfixOf)
import GHC.Stack (HasCallStack)

import Ndpool (NdpoolError (..))

check :: HasCallStack => String -> Bool -> IO ()
check failure holds = unless holds (error failure)

gives :: (HasCallStack, Eq a, Show a) => IO a -> a -> IO ()
gives action wanted = action >>= \got -> check (show got ++ " is not " ++ show wanted) (got == wanted)

infix 0 `gives`

refused :: HasCallStack => String -> IO a -> IO ()
refused part action = try action >>= either names (const (error ("no error about " ++ part)))
  where
    names failure = check (show failure ++ " lacks " ++ part) (part `isInfixOf` errorMessage failure)
