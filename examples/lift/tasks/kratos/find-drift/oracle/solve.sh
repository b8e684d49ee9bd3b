#!/usr/bin/env bash
printf '%s\n' scout tester >answer.txt
