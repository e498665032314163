//! The skeleton that `boolean` and `shortint` plans share.
