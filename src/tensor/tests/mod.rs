mod borrowing;
mod copies;
