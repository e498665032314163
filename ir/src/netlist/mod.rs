//! Bristol Fashion, BLIF, AIGER and Graphviz.
