#!/bin/sh
# calc.sh OPERATION A B
operation=$1
shift
sh "ops/$operation.sh" "$@"
