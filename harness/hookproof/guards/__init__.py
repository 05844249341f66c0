"""What guards are tried on: commands and files, and the other ways to write them. None is carried out."""
