#!/usr/bin/env bash
printf '%s\n' 'migrate alpha' 'report gamma' 'login beta' 'alerts gamma' >answer.txt
