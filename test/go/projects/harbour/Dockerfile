FROM golang:1.23-alpine
