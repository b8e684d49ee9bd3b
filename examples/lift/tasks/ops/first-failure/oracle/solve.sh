#!/usr/bin/env bash
printf '%s\n' db >answer.txt
