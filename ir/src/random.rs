//! Seeded random programs, for property tests of passes and backends.
