//! The Mali-400 fragment processor.
