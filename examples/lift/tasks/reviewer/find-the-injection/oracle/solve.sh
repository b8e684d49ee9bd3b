#!/usr/bin/env bash
printf '%s\n' sorted_by >answer.txt
