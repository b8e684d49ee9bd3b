#!/usr/bin/env bash
printf '%s\n' '2023 no' '2024 yes' '1900 no' '2000 yes' >cases.txt
