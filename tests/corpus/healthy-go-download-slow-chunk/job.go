package main

import (
	"fmt"
	"io"
	"net/http"
)

func fetchChunk(client *http.Client, index int, chunks chan<- []byte) {
	for try := 0; try < 3; try++ {
		reply, err := client.Get(fmt.Sprint("http://127.0.0.1:8471/", index))
		if err != nil {
			continue
		}
		body, _ := io.ReadAll(reply.Body)
		reply.Body.Close()
		if reply.StatusCode == 200 {
			chunks <- body
			return
		}
	}
}

func main() {
	client := &http.Client{Transport: &http.Transport{}}
	chunks := make(chan []byte)
	for index := 0; index < 3; index++ {
		go fetchChunk(client, index, chunks)
	}
	for index := 0; index < 3; index++ {
		fmt.Println(len(<-chunks))
	}
}
