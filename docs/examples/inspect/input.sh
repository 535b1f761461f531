#!/bin/sh
# Prints 20,000 orders and their payments. A few payments are missing, and one has a wrong id.
seq 20000 | awk '{
  print "{<id=" $1 ">, items=(int[2])" $1 % 90 ",10}"
  if ($1 % 4500 != 0) print "{<id=" ($1 == 71 ? -71 : $1) ">, <paid=" $1 % 90 + 10 ">}"
}'
