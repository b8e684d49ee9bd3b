#!/usr/bin/env bash
printf '%s\n' 2 4 >answer.txt
