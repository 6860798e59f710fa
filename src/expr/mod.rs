//! The lazy graph and its evaluation.
