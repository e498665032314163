//! The .tc language and Transom's built-in ciphers.
