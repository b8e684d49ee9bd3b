#!/usr/bin/env bash
echo 'users -> orders' >answer.txt
