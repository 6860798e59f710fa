mod borrowing;
mod copies;
mod views;
