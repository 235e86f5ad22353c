package tools

import (
	"log"
	"net/http"
)

// Guard lets in those who know the word.
func Guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		log.Println(r.Method, r.URL.Path)
		if r.URL.Path != "/health" && r.Header.Get("Authorization") != "Bearer tide" {
			http.Error(w, "who is there?", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}
