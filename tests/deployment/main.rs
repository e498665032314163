//! Real inputs, separate roles, damaged files and interrupted runs.

mod ballots;
mod bloom;
mod damage;
mod lists;
mod resume;
mod roles;
mod site;
mod sizes;
mod slurm;
