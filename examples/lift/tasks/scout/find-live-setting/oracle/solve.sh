#!/usr/bin/env bash
printf '%s\n' conf/region.conf 45 >answer.txt
