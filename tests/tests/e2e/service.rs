//! The HTTP service and the external schedulers, through the real binary.

mod access;
mod api;
mod balancer;
mod compiler;
mod examples;
mod isolation;
mod openscop;
mod operation;
mod scripts;
mod support;
mod tools;
