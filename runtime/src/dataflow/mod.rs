//! Batched, threaded execution of `boolean` and `shortint` plans.
