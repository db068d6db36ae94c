#!/bin/sh
test "$(sh calc.sh add 2 3)" = 5
